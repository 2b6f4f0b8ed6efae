//! What the process has inherited for a signal.
#![allow(unsafe_code)]

/// True if the process ignores `signal`, as `nohup` arranges for SIGHUP.
pub fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`. With a null new action, the call only writes the
    // current action to `current`, which outlives it.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
