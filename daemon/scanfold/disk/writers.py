"""Whether a local process, such as smbd, has a file open for writing: that bars a read lease."""

import ctypes
import fcntl
import signal

NETWORK_FILE_SYSTEMS = {0x6969, 0xFF534D42, 0xFE534D42}  # NFS, CIFS, SMB2
_libc = ctypes.CDLL(None)


def has_writer(descriptor: int) -> bool:
    """False too if we cannot tell: on a network mount, or for others' files without CAP_LEASE."""
    try:
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)  # a broken lease's SIGIO is fatal
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except BlockingIOError:
        return not _is_remote(descriptor)  # those refuse any lease that their server has not given
    except OSError:
        pass
    return False


def _is_remote(descriptor: int) -> bool:
    statfs = (ctypes.c_ulong * 32)()  # its first field is the type
    return _libc.fstatfs(descriptor, statfs) == 0 and statfs[0] & 0xFFFFFFFF in NETWORK_FILE_SYSTEMS
