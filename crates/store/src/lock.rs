//! File locks, and what a forked process may do with the locks and files of its parent: nothing.

use std::fs::File;
use std::sync::{Arc, Mutex, Weak};

type LockedFile = Mutex<Option<File>>;

/// The files of all locks, for [`forget_inherited_locks`].
static LOCKED_FILES: Mutex<Vec<Weak<LockedFile>>> = Mutex::new(Vec::new());

/// The process that made something. A forked child inherits its destructor, and must not run it.
#[derive(Debug, Clone, Copy)]
pub struct Owner(u32);

impl Owner {
    pub fn this_process() -> Self {
        Self(std::process::id())
    }

    pub fn is_this_process(self) -> bool {
        self.0 == std::process::id()
    }
}

/// A lock on a file, which is released when this is dropped.
pub struct Lock {
    file: Arc<LockedFile>,
    owner: Owner,
    /// False on a file system without locks, where this lock excludes no other process.
    pub is_enforced: bool,
}

impl Lock {
    pub(super) fn new(file: File, is_enforced: bool) -> Self {
        let file = Arc::new(Mutex::new(Some(file)));
        // After a fork the list may stay locked for good, so no thread waits for it.
        if let Ok(mut all) = LOCKED_FILES.try_lock() {
            all.retain(|other| other.strong_count() > 0);
            all.push(Arc::downgrade(&file));
        }
        Self { file, owner: Owner::this_process(), is_enforced }
    }

    pub fn is_held_by_this_process(&self) -> bool {
        self.owner.is_this_process()
    }
}

impl Drop for Lock {
    /// Closing the file would not release the lock while a child has it open too.
    fn drop(&mut self) {
        if self.owner.is_this_process()
            && let Ok(file) = self.file.try_lock()
        {
            let _ = file.as_ref().map(File::unlock);
        }
    }
}

/// Call this in a forked child. It closes the child's copies of the locked files, so that the locks
/// end with the parent, even if that is killed.
pub fn forget_inherited_locks() {
    let Ok(mut all) = LOCKED_FILES.try_lock() else { return };
    for file in all.drain(..).filter_map(|file| file.upgrade()) {
        drop(file.try_lock().map(|mut file| file.take()));
    }
}
