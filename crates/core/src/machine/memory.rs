//! Large arrays of plain data, in anonymous or file-backed memory mappings.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicU64;

use bytemuck::Pod;
use indicatif::BinaryBytes;
use memmap2::{Mmap, MmapMut, MmapOptions, MmapRaw, UncheckedAdvice::DontNeed};

use super::threads;
use crate::error::{Error, Result};

/// The bytes at each end of a buffer that get small pages.
const SMALL_PAGE_BYTES: usize = 256 << 10;

#[cfg(target_os = "linux")]
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// The bytes that a thread frees at a time.
const FREED_BYTES: usize = 32 << 20;

/// A slice that has its own mapping. Dropping it returns the memory to the system.
pub struct Mapped<T> {
    map: MmapMut,
    element: PhantomData<T>,
}

impl<T: Pod> Mapped<T> {
    /// `len` zeros, which take up memory only once they are written to.
    pub fn zeroed(len: usize) -> Result<Self> {
        Self::with_small_pages(len, 0)
    }

    /// The same for an array that is about to be changed all over. One without huge pages gets all its
    /// pages at once, since each would fault twice: when it is read, and when it is written.
    pub fn populated(len: usize) -> Result<Self> {
        let this = Self::zeroed(len)?;
        // This only saves time, so a kernel that lacks it is no error.
        #[cfg(target_os = "linux")]
        if this.map.len() < 2 * HUGE_PAGE_BYTES {
            let _ = this.map.advise(memmap2::Advice::PopulateWrite);
        }
        Ok(this)
    }

    /// The same for a buffer that fills from its ends and often stays nearly empty. Its ends get
    /// small pages, which take less memory and less time to clear.
    pub fn buffer(len: usize) -> Result<Self> {
        Self::with_small_pages(len, SMALL_PAGE_BYTES)
    }

    /// The same with small pages only, so that it takes no more memory than is written to.
    pub fn in_small_pages(len: usize) -> Result<Self> {
        Self::with_small_pages(len, usize::MAX / 2)
    }

    #[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
    fn with_small_pages(len: usize, end_bytes: usize) -> Result<Self> {
        let bytes = len * size_of::<T>();
        let map = MmapMut::map_anon(bytes).map_err(|cause| {
            let size = BinaryBytes(bytes as u64);
            Error::OutOfResources(format!(
                "cannot allocate {size}: {cause}; try a lower `memory()`"
            ))
        })?;
        // Huge pages only save time, so a kernel without them is no error.
        #[cfg(target_os = "linux")]
        if let Some(middle) = bytes.checked_sub(2 * end_bytes) {
            let _ = map.advise_range(memmap2::Advice::HugePage, end_bytes, middle);
        }
        Ok(Self { map, element: PhantomData })
    }

    /// The whole of a file in a locked run directory. Its blocks must be allocated already, or a
    /// full disk would kill the process with SIGBUS.
    pub fn file(file: &File) -> io::Result<Self> {
        // SAFETY: the run's lock keeps other Strata processes away from the file, and this process
        // reaches it through this mapping alone while that lives.
        let map = unsafe { MmapMut::map_mut(file)? };
        Ok(Self { map, element: PhantomData })
    }

    /// Frees the pages of an array that is about to be dropped, on several `threads` if it is large.
    /// Unless it is a file, its contents are lost.
    pub fn free_pages(&mut self, threads: usize) {
        let parts = (0..self.map.len()).step_by(FREED_BYTES);
        // This only saves time, since the pages that are left go with the mapping.
        let _ = threads::map(threads, parts, |offset| {
            let bytes = FREED_BYTES.min(self.map.len() - offset);
            // SAFETY: this may change the contents to zeros, which is a valid `T`. The exclusive borrow
            // of `self` rules out any reference to them meanwhile.
            let _ = unsafe { self.map.unchecked_advise_range(DontNeed, offset, bytes) };
            Ok(())
        });
    }

    pub fn into_read_only(self) -> Result<Mmap> {
        let cause = |cause| Error::OutOfResources(format!("cannot protect a table: {cause}"));
        self.map.make_read_only().map_err(cause)
    }

    pub(super) fn into_raw(self) -> MmapRaw {
        self.map.into()
    }

    /// Writes what has changed to the file, and waits for it.
    pub fn flush(&self) -> io::Result<()> {
        self.map.flush()
    }
}

impl<T: Pod> Deref for Mapped<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.map)
    }
}

impl<T: Pod> DerefMut for Mapped<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.map)
    }
}

/// Maps a finished table for reading: all of its file, or `bytes` that the file is known to have.
pub fn map_table(file: &File, bytes: Option<usize>) -> io::Result<Mmap> {
    let mut options = MmapOptions::new();
    if let Some(bytes) = bytes {
        options.len(bytes);
    }
    // SAFETY: a finished table is never changed in place. It is deleted, or replaced by a rename, which
    // leaves the mapped file as it was.
    unsafe { options.map(file) }
}

/// Lets several threads set bits in `words`.
pub fn as_atomic(words: &mut [u64]) -> &[AtomicU64] {
    const { assert!(align_of::<AtomicU64>() == align_of::<u64>()) };
    // SAFETY: `AtomicU64` has the size and the valid values of `u64`, and the alignment is checked
    // above. The exclusive borrow rules out every non-atomic access while the result lives.
    unsafe { &*(std::ptr::from_mut(words) as *const [AtomicU64]) }
}
