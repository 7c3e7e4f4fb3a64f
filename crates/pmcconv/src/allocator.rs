//! The system's allocator, asking Linux for huge pages for large tables. FreeBSD gives them unasked.
//!
//! This is the workspace's only `unsafe`. docs/speed.md has the figures that earn it.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

const HUGE_PAGE: usize = 2 << 20;
/// Where pages are larger, the advice may be refused, which does no harm.
const PAGE: usize = 4096;

struct HugePages;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

#[inline]
fn advised(block: *mut u8, len: usize) -> *mut u8 {
    if len >= HUGE_PAGE && !block.is_null() {
        let before = block.addr() % PAGE;
        // SAFETY: the range is the pages that hold a live block, and this advice changes no contents.
        unsafe { libc::madvise(block.wrapping_sub(before).cast(), before + len, libc::MADV_HUGEPAGE) };
    }
    block
}

// SAFETY: each call goes to `System` with the caller's own arguments, and returns what that returns.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        advised(unsafe { System.realloc(block, layout, new_size) }, new_size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
