#include "common/trace/predefined.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define MPI_PREFIX "MPI_"
#define CLOG1_STATES 180
#define CLOG1_NAME_LENGTH 15
#define FIRST_USER_ID 600
#define LAST_USER_ID 4999
#define OLD_FLUSH_START (-1001)
#define OLD_FLUSH_END (-1002)
#define FLUSH_STATE 280
#define INIT_EVENT (-10)
#define FINALIZE_EVENT (-9)

/* By number, which is the same in every release. */
// clang-format off
static const char *const names[] = {
    [0] = "MPI_Allgather", "MPI_Allgatherv", "MPI_Allreduce", "MPI_Alltoall", "MPI_Alltoallv",
    "MPI_Barrier", "MPI_Bcast", "MPI_Gather", "MPI_Gatherv", "MPI_Op_create",
    [10] = "MPI_Op_free", "MPI_Reduce_scatter", "MPI_Reduce", "MPI_Scan", "MPI_Scatter",
    "MPI_Scatterv", "MPI_Attr_delete", "MPI_Attr_get", "MPI_Attr_put", "MPI_Comm_compare",
    [20] = "MPI_Comm_create", "MPI_Comm_dup", "MPI_Comm_free", "MPI_Comm_group", "MPI_Comm_rank",
    "MPI_Comm_remote_group", "MPI_Comm_remote_size", "MPI_Comm_size", "MPI_Comm_split",
    "MPI_Comm_test_inter",
    [30] = "MPI_Group_compare", "MPI_Group_difference", "MPI_Group_excl", "MPI_Group_free",
    "MPI_Group_incl", "MPI_Group_intersection", "MPI_Group_rank", "MPI_Group_range_excl",
    "MPI_Group_range_incl", "MPI_Group_size",
    [40] = "MPI_Group_translate_ranks", "MPI_Group_union", "MPI_Intercomm_create",
    "MPI_Intercomm_merge", "MPI_Keyval_create", "MPI_Keyval_free", "MPI_Abort", "MPI_Error_class",
    "MPI_Errhandler_create", "MPI_Errhandler_free",
    [50] = "MPI_Errhandler_get", "MPI_Error_string", "MPI_Errhandler_set", "MPI_Get_processor_name",
    "MPI_Initialized", "MPI_Wtick", "MPI_Wtime", "MPI_Address", "MPI_Bsend", "MPI_Bsend_init",
    [60] = "MPI_Buffer_attach", "MPI_Buffer_detach", "MPI_Cancel", "MPI_Request_free",
    "MPI_Recv_init", "MPI_Send_init", "MPI_Get_elements", "MPI_Get_count", "MPI_Ibsend",
    "MPI_Iprobe",
    [70] = "MPI_Irecv", "MPI_Irsend", "MPI_Isend", "MPI_Issend", "MPI_Pack", "MPI_Pack_size",
    "MPI_Probe", "MPI_Recv", "MPI_Rsend", "MPI_Rsend_init",
    [80] = "MPI_Send", "MPI_Sendrecv", "MPI_Sendrecv_replace", "MPI_Ssend", "MPI_Ssend_init",
    "MPI_Start", "MPI_Startall", "MPI_Test", "MPI_Testall", "MPI_Testany",
    [90] = "MPI_Test_cancelled", "MPI_Testsome", "MPI_Type_commit", "MPI_Type_contiguous",
    "MPI_Type_extent", "MPI_Type_free", "MPI_Type_hindexed", "MPI_Type_hvector", "MPI_Type_indexed",
    "MPI_Type_lb",
    [100] = "MPI_Type_size", "MPI_Type_struct", "MPI_Type_ub", "MPI_Type_vector", "MPI_Unpack",
    "MPI_Wait", "MPI_Waitall", "MPI_Waitany", "MPI_Waitsome", "MPI_Cart_coords",
    [110] = "MPI_Cart_create", "MPI_Cart_get", "MPI_Cart_map", "MPI_Cart_shift", "MPI_Cartdim_get",
    "MPI_Dims_create", "MPI_Graph_create", "MPI_Graph_get", "MPI_Graph_map", "MPI_Graph_neighbors",
    [120] = "MPI_Graph_neighbors_count", "MPI_Graphdims_get", "MPI_Topo_test", "MPI_Recv_idle",
    "MPI_Cart_rank", "MPI_Cart_sub",
    [128] = "MPI_File_open", "MPI_File_close",
    [130] = "MPI_File_delete", "MPI_File_set_size", "MPI_File_preallocate", "MPI_File_get_size",
    "MPI_File_get_group", "MPI_File_get_amode", "MPI_File_set_info", "MPI_File_get_info",
    "MPI_File_set_view", "MPI_File_get_view",
    [140] = "MPI_File_read_at", "MPI_File_read_at_all", "MPI_File_write_at",
    "MPI_File_write_at_all", "MPI_File_iread_at", "MPI_File_iwrite_at", "MPI_File_read",
    "MPI_File_read_all", "MPI_File_write", "MPI_File_write_all",
    [150] = "MPI_File_iread", "MPI_File_iwrite", "MPI_File_seek", "MPI_File_get_position",
    "MPI_File_get_byte_offset", "MPI_File_read_shared", "MPI_File_write_shared",
    "MPI_File_iread_shared", "MPI_File_iwrite_shared", "MPI_File_read_ordered",
    [160] = "MPI_File_write_ordered", "MPI_File_seek_shared", "MPI_File_get_position_shared",
    "MPI_File_read_at_all_begin", "MPI_File_read_at_all_end", "MPI_File_write_at_all_begin",
    "MPI_File_write_at_all_end", "MPI_File_read_all_begin", "MPI_File_read_all_end",
    "MPI_File_write_all_begin",
    [170] = "MPI_File_write_all_end", "MPI_File_read_ordered_begin", "MPI_File_read_ordered_end",
    "MPI_File_write_ordered_begin", "MPI_File_write_ordered_end", "MPI_File_get_type_extent",
    "MPI_Register_datarep", "MPI_File_set_atomicity", "MPI_File_get_atomicity", "MPI_File_sync",
    [181] = "MPI_Accumulate", "MPI_Alloc_mem", "MPI_Free_mem", "MPI_Get", "MPI_Put",
    "MPI_Win_complete", "MPI_Win_create", "MPI_Win_fence", "MPI_Win_free",
    [190] = "MPI_Win_get_group", "MPI_Win_get_name", "MPI_Win_lock", "MPI_Win_post",
    "MPI_Win_set_name", "MPI_Win_start", "MPI_Win_test", "MPI_Win_unlock", "MPI_Win_wait",
    [201] = "MPI_Comm_spawn", "MPI_Comm_spawn_multiple", "MPI_Comm_get_parent", "MPI_Comm_accept",
    "MPI_Comm_connect", "MPI_Comm_disconnect", "MPI_Comm_join", "MPI_Comm_set_name",
    "MPI_Comm_get_name",
    [210] = "MPI_Open_port", "MPI_Close_port", "MPI_Lookup_name", "MPI_Publish_name",
    "MPI_Unpublish_name",
    [250] = "MPE_Isend_waited", "MPE_Irecv_waited",
    [280] = "CLOG_Buffer_write2disk",
};
// clang-format on

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static enum state_kind kind_by_name(const char *name) {
    if (!starts_with(name, MPI_PREFIX))
        return STATE_LOGGER;
    if (starts_with(name, "MPI_Test") || strcmp(name, "MPI_Iprobe") == 0 ||
        strcmp(name, "MPI_Wtime") == 0 || strcmp(name, "MPI_Win_test") == 0)
        return STATE_MPI_POLL;
    return STATE_MPI;
}

static struct convention numbered(size_t number, int32_t start_id, int32_t end_id) {
    struct convention convention = {kind_by_name(names[number]), start_id, end_id};

    snprintf(convention.name, sizeof convention.name, "%s", names[number]);
    return convention;
}

/* CLOG-1 counts from 1, and spells MPI_Send as SEND. */
static struct convention numbered_in_clog1(size_t number) {
    struct convention convention =
        numbered(number, (int32_t)(2 * number + 1), (int32_t)(2 * number + 2));
    const char *call = names[number] + strlen(MPI_PREFIX);

    memset(convention.name, 0, sizeof convention.name);
    for (size_t i = 0; i < CLOG1_NAME_LENGTH && call[i]; i++)
        convention.name[i] = (char)toupper(call[i]);
    return convention;
}

static struct convention clog2_convention(int32_t id) {
    if (id >= 0 && (size_t)id / 2 < ELEMENTS(names) && names[id / 2])
        return numbered((size_t)id / 2, id & ~1, id | 1);
    if (id == OLD_FLUSH_START || id == OLD_FLUSH_END)
        return numbered(FLUSH_STATE, OLD_FLUSH_START, OLD_FLUSH_END);
    if (id >= FIRST_USER_ID && id <= LAST_USER_ID)
        return (struct convention){STATE_USER, id & ~1, id | 1};
    if (id == INIT_EVENT)
        return (struct convention){STATE_SOLO, id, id, "MPE_Comm_init"};
    if (id == FINALIZE_EVENT)
        return (struct convention){STATE_SOLO, id, id, "MPE_Comm_finalize"};
    return (struct convention){STATE_SOLO, id, id};
}

struct convention predefined_convention(enum trace_format format, int32_t id) {
    if (format == TRACE_CLOG2)
        return clog2_convention(id);
    if (format == TRACE_CLOG1 && id >= 1 && id <= 2 * CLOG1_STATES && names[(id - 1) / 2])
        return numbered_in_clog1((size_t)(id - 1) / 2);
    return (struct convention){STATE_SOLO, id, id};
}

enum state_kind predefined_kind(enum trace_format format,
                                const struct trace_definition *definition) {
    struct convention convention = predefined_convention(format, definition->id);
    const char *name = definition->name;
    bool has_its_ids =
        convention.start_id == definition->id && convention.end_id == definition->end_id;

    /* A program may take predefined ids for a state of its own; the name tells. */
    if (has_its_ids && (strcmp(name, convention.name) == 0 ||
                        (state_is_mpi(convention.kind) && starts_with(name, MPI_PREFIX))))
        return convention.kind;
    if (definition->role == TRACE_ROLE_LOGGER)
        return STATE_LOGGER;

    /* The converters to SLOG-1 keep names and lose ids. */
    for (size_t number = 0; format == TRACE_SLOG1 && number < ELEMENTS(names); number++)
        if (names[number] &&
            (strcmp(name, names[number]) == 0 ||
             (number < CLOG1_STATES && strcmp(name, numbered_in_clog1(number).name) == 0)))
            return kind_by_name(names[number]);
    return definition->role == TRACE_ROLE_MPI ? STATE_MPI : STATE_USER;
}
