! ring.c in Fortran, through mpif.h, or through the module that USE_MPI or USE_MPI_F08 chooses.
program ring
#if defined(USE_MPI_F08)
    use mpi_f08
#elif defined(USE_MPI)
    use mpi
#endif
    use profd
    use, intrinsic :: iso_c_binding, only: c_int
    implicit none
#if defined(USE_MPI_F08)
    type(MPI_Request) :: request
#else
#if !defined(USE_MPI)
    include 'mpif.h'
#endif
    integer :: request
#endif
    interface
        subroutine usleep(microseconds) bind(c)
            import :: c_int
            integer(c_int), value :: microseconds
        end subroutine
    end interface
    character(len=20) :: padded = "exchange"
    integer :: out(100) = 1, in(100), rank, ranks, next, previous, error

    call profd_phase_begin("setup")
    call usleep(50000)
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    next = mod(rank + 1, ranks)
    previous = mod(rank + ranks - 1, ranks)
    call profd_phase_end("setup")

    call profd_phase_begin(padded)
    call MPI_Sendrecv(out, 100, MPI_INTEGER, next, 0, in, 100, MPI_INTEGER, previous, 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    call MPI_Irecv(in, 100, MPI_INTEGER, previous, 1, MPI_COMM_WORLD, request, error)
    call MPI_Send(out, 50, MPI_INTEGER, next, 1, MPI_COMM_WORLD, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    call profd_phase_end("exchange")

    call profd_phase_begin("reduce")
    call MPI_Allreduce(MPI_IN_PLACE, out, 10, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    call profd_phase_end("reduce")
    call MPI_Finalize(error)

    call profd_phase_begin("report")
    if (rank == 0) print '(i0)', out(1)
    call profd_phase_end("report")
end program
