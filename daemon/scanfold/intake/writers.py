"""Does a local process, such as smbd, hold a file open for writing? The kernel refuses a read lease if so."""

import ctypes
import fcntl
import signal

NETWORK_FILE_SYSTEMS = {0x6969, 0xFF534D42, 0xFE534D42}  # NFS, CIFS, SMB2
_libc = ctypes.CDLL(None)


def has_writer(descriptor: int) -> bool:
    """False also where we cannot tell: on a network mount, or for another user's file without CAP_LEASE."""
    try:
        fcntl.fcntl(
            descriptor, fcntl.F_SETSIG, signal.SIGURG
        )  # a broken lease would otherwise send a fatal SIGIO
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except BlockingIOError:
        return not _is_remote(
            descriptor
        )  # these refuse any lease that their server has not delegated
    except OSError:
        pass
    return False


def _is_remote(descriptor: int) -> bool:
    statfs = (ctypes.c_ulong * 32)()  # its first field is the type
    return _libc.fstatfs(descriptor, statfs) == 0 and statfs[0] & 0xFFFFFFFF in NETWORK_FILE_SYSTEMS
