//! Chooses instructions at run time, so that one portable binary runs the tuned path.
#![allow(unsafe_code)]

use std::sync::LazyLock;

/// An instruction set that this processor has. Holding one is the proof of that.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Isa {
    avx2: bool,
}

impl Isa {
    #[cfg(test)]
    pub const PORTABLE: Self = Self { avx2: false };

    /// The best that the processor has, unless `STRATA_ISA=portable` is set.
    pub fn best() -> Self {
        static BEST: LazyLock<Isa> = LazyLock::new(|| {
            let portable = std::env::var_os("STRATA_ISA").is_some_and(|name| name == "portable");
            Isa { avx2: !portable && has_avx2() }
        });
        *BEST
    }

    /// Whether AVX2, BMI1, BMI2, LZCNT and POPCNT may be used.
    pub fn has_avx2(self) -> bool {
        self.avx2
    }

    pub fn name(self) -> &'static str {
        if self.avx2 { "avx2" } else { "portable" }
    }

    /// Runs `work` compiled for this instruction set. That holds only for the code that is inlined
    /// into it, so mark the closure and its hot callees `#[inline(always)]`.
    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        if self.avx2 {
            #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
            fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            // SAFETY: `avx2` is set only after `has_avx2` found each of these features.
            return unsafe { with_avx2(work) };
        }
        work()
    }
}

fn has_avx2() -> bool {
    cfg_select! {
        target_arch = "x86_64" => {
            is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("lzcnt")
                && is_x86_feature_detected!("popcnt")
        }
        _ => false,
    }
}

/// Asks for the cache line of `value`, ahead of its use.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch reads and changes nothing.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(value).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}
