! Names the phases of a program, for `profctl run` to record. See profd-phase(3).
!
! Each compiler has its own format for modules, so compile this file along with the program.
module profd
    use, intrinsic :: iso_c_binding, only: c_char, c_null_char
    implicit none
    private
    public :: profd_phase_begin, profd_phase_end

    ! The library reads no more of a name.
    integer, parameter :: most_bytes = 256

    interface
        subroutine c_begin(name) bind(c, name="profd_phase_begin")
            import :: c_char
            character(kind=c_char), intent(in) :: name(*)
        end subroutine

        subroutine c_end(name) bind(c, name="profd_phase_end")
            import :: c_char
            character(kind=c_char), intent(in) :: name(*)
        end subroutine
    end interface

contains

    subroutine profd_phase_begin(name)
        character(len=*), intent(in) :: name
        character(kind=c_char, len=most_bytes + 1) :: text

        call to_c(name, text)
        call c_begin(text)
    end subroutine

    subroutine profd_phase_end(name)
        character(len=*), intent(in) :: name
        character(kind=c_char, len=most_bytes + 1) :: text

        call to_c(name, text)
        call c_end(text)
    end subroutine

    ! Without trailing blanks. trim() and // would allocate memory in each call.
    subroutine to_c(name, text)
        character(len=*), intent(in) :: name
        character(kind=c_char, len=most_bytes + 1), intent(out) :: text
        integer :: length

        length = min(len_trim(name), most_bytes)
        text(1:length) = name(1:length)
        text(length + 1:length + 1) = c_null_char
    end subroutine
end module
