//! A fixed amount of memory, which is lent out in pieces of any length.
//!
//! Unlike the allocator it never takes more than its size, and unlike new mappings it has huge pages
//! that the system need not clear again.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut, Range};
use std::sync::{Arc, Mutex, MutexGuard};

use memmap2::MmapRaw;
use range_alloc::RangeAllocator;

use super::memory::Mapped;
use crate::error::Result;

pub struct Arena {
    map: MmapRaw,
    free: Mutex<RangeAllocator<usize>>,
}

/// Bytes of an [`Arena`], which begin at a page. They hold whatever was there before.
pub struct Lease {
    arena: Arc<Arena>,
    pages: Range<usize>,
}

impl Arena {
    /// A lease is a whole number of pages of this size.
    pub const PAGE_BYTES: usize = 4096;

    pub fn new(bytes: usize) -> Result<Arc<Self>> {
        let pages = (bytes / Self::PAGE_BYTES).max(1);
        let map = Mapped::<u8>::zeroed(pages * Self::PAGE_BYTES)?.into_raw();
        Ok(Arc::new(Self { map, free: RangeAllocator::new(0..pages).into() }))
    }

    /// At least so many `bytes`, unless no free range is that long.
    pub fn lease(self: &Arc<Self>, bytes: usize) -> Option<Lease> {
        let pages = self.free().allocate_range(bytes.div_ceil(Self::PAGE_BYTES).max(1)).ok()?;
        Some(Lease { arena: Arc::clone(self), pages })
    }

    fn free(&self) -> MutexGuard<'_, RangeAllocator<usize>> {
        self.free.lock().expect("nothing panics under the lock")
    }
}

impl Lease {
    fn bytes(&self) -> *mut [u8] {
        let first = self.arena.map.as_mut_ptr().wrapping_add(self.pages.start * Arena::PAGE_BYTES);
        std::ptr::slice_from_raw_parts_mut(first, self.pages.len() * Arena::PAGE_BYTES)
    }
}

impl Deref for Lease {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the pages lie within the mapping, which `arena` keeps alive and which began as zeros.
        // The allocator gives them to no other lease until this one is dropped.
        unsafe { &*self.bytes() }
    }
}

impl DerefMut for Lease {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `deref`, and the lease itself is borrowed exclusively.
        unsafe { &mut *self.bytes() }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.arena.free().free_range(self.pages.clone());
    }
}

#[cfg(test)]
#[test]
fn leases_never_overlap_and_their_pages_come_back() {
    let (arena, mut random) =
        (Arena::new(64 * Arena::PAGE_BYTES).unwrap(), fastrand::Rng::with_seed(3));
    let mut held: Vec<(Lease, u8)> = Vec::new();
    for round in 0..2000 {
        let bytes = random.usize(..9 * Arena::PAGE_BYTES);
        if let Some(mut lease) = arena.lease(bytes) {
            assert!(lease.len() >= bytes && lease.as_ptr().addr() % Arena::PAGE_BYTES == 0);
            lease.fill(round as u8);
            held.push((lease, round as u8));
        } else {
            let (lease, mark) = held.swap_remove(random.usize(..held.len()));
            assert!(lease.iter().all(|&byte| byte == mark));
        }
    }
    held.clear();
    assert!(arena.lease(64 * Arena::PAGE_BYTES + 1).is_none());
    assert!(arena.lease(64 * Arena::PAGE_BYTES).is_some());
}
