//! Chooses instructions at run time, so that one portable binary runs the tuned path.
#![allow(unsafe_code)]

use std::sync::LazyLock;

use super::bit_tables;

/// An instruction set that this processor has. Holding one is the proof of that.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Isa(Level);

/// Each level includes the ones before it that exist on the same architecture.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Portable,
    Neon,
    /// AVX2 on AMD's Zen 1 and 2, whose `pext` and `pdep` take up to about 290 cycles.
    Avx2WithoutPext,
    Avx2,
    Avx512,
}

impl Isa {
    /// All instruction sets that the processor supports, the most basic first.
    pub fn all() -> impl Iterator<Item = Self> {
        let best = detect();
        [Level::Portable, Level::Neon, Level::Avx2WithoutPext, Level::Avx2, Level::Avx512]
            .into_iter()
            .filter(move |&level| level == best || level < best && level != Level::Neon)
            .map(Self)
    }

    /// The best instruction set that the processor supports, unless `STRATA_ISA` names another
    /// supported one.
    #[inline]
    pub fn best() -> Self {
        static BEST: LazyLock<Isa> = LazyLock::new(|| {
            let wanted = std::env::var_os("STRATA_ISA").unwrap_or_default();
            Isa::all().find(|isa| wanted == isa.name()).unwrap_or(Isa(detect()))
        });
        *BEST
    }

    /// Whether AVX2, BMI1, BMI2, LZCNT and POPCNT may be used.
    pub fn has_avx2(self) -> bool {
        self.0 >= Level::Avx2WithoutPext
    }

    /// Whether [`extract`](Self::extract) and [`deposit`](Self::deposit) take a single instruction.
    #[inline(always)]
    pub fn has_fast_pext(self) -> bool {
        self.0 >= Level::Avx2
    }

    /// Whether AVX-512 with its F, BW, VBMI, VBMI2 and VPOPCNTDQ parts, and GFNI, may be used too.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    pub fn has_avx512(self) -> bool {
        self.0 >= Level::Avx512
    }

    #[cfg(target_arch = "aarch64")]
    pub fn has_neon(self) -> bool {
        self.0 == Level::Neon
    }

    pub fn name(self) -> &'static str {
        ["portable", "neon", "avx2-without-pext", "avx2", "avx512"][self.0 as usize]
    }

    /// How many bits are set.
    #[inline(always)]
    pub fn population(self, words: &[u64]) -> u64 {
        #[inline(always)]
        fn count(words: &[u64]) -> u64 {
            let mut sum = 0;
            for word in words {
                sum += u64::from(word.count_ones());
            }
            sum
        }
        #[cfg(target_arch = "x86_64")]
        if self.has_avx512() {
            #[target_feature(enable = "avx512f,avx512vpopcntdq,popcnt")]
            fn with_avx512(words: &[u64]) -> u64 {
                count(words)
            }
            // SAFETY: `detect` gives this level only after it found each of these features.
            return unsafe { with_avx512(words) };
        }
        self.run(
            #[inline(always)]
            || count(words),
        )
    }

    /// The bits of `word` under `mask`, packed into the low bits.
    #[inline(always)]
    pub fn extract(self, word: u64, mask: u64) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if self.has_fast_pext() {
            // SAFETY: this level includes BMI2.
            return unsafe { std::arch::x86_64::_pext_u64(word, mask) };
        }
        bit_tables::extract(word, mask)
    }

    /// The low bits of `packed`, spread over the bits of `mask`.
    #[inline(always)]
    pub fn deposit(self, packed: u64, mask: u64) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if self.has_fast_pext() {
            // SAFETY: this level includes BMI2.
            return unsafe { std::arch::x86_64::_pdep_u64(packed, mask) };
        }
        bit_tables::deposit(packed, mask)
    }

    /// Runs `work` compiled for AVX2 if that is available. Only the code that is inlined here is
    /// compiled that way, so mark the closure and its hot callees `#[inline(always)]`. AVX-512 is
    /// not used, since it is faster only in kernels that are written for it.
    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2() {
            #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
            fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            // SAFETY: `detect` gives this level only after it found each of these features.
            return unsafe { with_avx2(work) };
        }
        work()
    }

    /// The same, for `work` that asks which instructions it has. It gets a constant, so that the
    /// other paths are left out of its loops.
    #[inline(always)]
    pub fn specialise<R>(self, work: impl FnOnce(Self) -> R) -> R {
        let [fast, slow] = [Self(Level::Avx2), Self(Level::Avx2WithoutPext)];
        match self.0 {
            Level::Avx2 | Level::Avx512 => fast.run(
                #[inline(always)]
                || work(Self(Level::Avx2)),
            ),
            Level::Avx2WithoutPext => slow.run(
                #[inline(always)]
                || work(Self(Level::Avx2WithoutPext)),
            ),
            Level::Portable | Level::Neon => work(Self(Level::Portable)),
        }
    }
}

fn detect() -> Level {
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! has {
            ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        if has!("avx2", "bmi1", "bmi2", "lzcnt", "popcnt") {
            let is_wide = has!("avx512f", "avx512bw", "avx512vbmi", "avx512vbmi2")
                && has!("avx512vpopcntdq", "gfni");
            let narrow = if has_slow_pext() { Level::Avx2WithoutPext } else { Level::Avx2 };
            return if is_wide { Level::Avx512 } else { narrow };
        }
    }
    if cfg!(target_arch = "aarch64") { Level::Neon } else { Level::Portable }
}

/// True on the processors of AMD and Hygon before family 19h, which is Zen 3.
#[cfg(target_arch = "x86_64")]
fn has_slow_pext() -> bool {
    use std::arch::x86_64::__cpuid;
    let (vendor, version) = (__cpuid(0).ebx.to_le_bytes(), __cpuid(1).eax);
    let family = (version >> 8 & 0xf) + (version >> 20 & 0xff);
    [b"Auth", b"Hygo"].contains(&&vendor) && family < 0x19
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
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch reads and changes nothing.
    unsafe {
        let address = std::ptr::from_ref(value);
        std::arch::asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = value;
}

#[cfg(all(test, target_arch = "aarch64"))]
#[test]
fn the_kernels_are_tested_both_with_neon_and_without() {
    assert!(Isa::all().map(Isa::name).eq(["portable", "neon"]));
}

#[cfg(test)]
#[test]
fn every_instruction_set_moves_the_bits_that_the_mask_names() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..20_000 {
        let word = random.u64(..);
        let mask = [u64::MAX, 0]
            .get(round)
            .copied()
            .unwrap_or_else(|| (0..=round % 4).fold(u64::MAX, |mask, _| mask & random.u64(..)));
        let places = Vec::from_iter((0..64).filter(|bit| mask >> bit & 1 == 1).enumerate());
        let extracted: u64 = places.iter().map(|&(at, bit)| (word >> bit & 1) << at).sum();
        let deposited: u64 = places.iter().map(|&(at, bit)| (word >> at & 1) << bit).sum();
        for isa in Isa::all() {
            assert_eq!((isa.extract(word, mask), isa.deposit(word, mask)), (extracted, deposited));
        }
    }
}
