//! `exp` and `ln_1p` on the ranges that a softmax needs, as arithmetic that loops can vectorise. Calls to the C library's
//! took half the time of a run with many classes.

use std::f64::consts::LOG2_E;

/// Adding this rounds a small float to a whole number, which then fills its lowest bits.
const ROUNDING: f64 = 6_755_399_441_055_744.0;
/// ln 2, as a part whose multiples are exact and the rest.
const LN_2_PARTS: [f64; 2] = [6.931_471_803_691_238e-1, 1.908_214_929_270_587_7e-10];
/// Below this, eˣ is near the subnormal numbers, and counts as 0.
const LEAST: f64 = -700.0;

/// eˣ for x ≤ 0: a power of two times Taylor's series of the remainder.
#[inline(always)]
pub fn exp_of_negative(x: f64) -> f64 {
    let shifted = x * LOG2_E + ROUNDING;
    let r = x - (shifted - ROUNDING) * LN_2_PARTS[0] - (shifted - ROUNDING) * LN_2_PARTS[1];
    // The even and the odd terms apart, which halves the wait for each product.
    let even = polynomial(
        r * r,
        [1.0, 1.0 / 2.0, 1.0 / 24.0, 1.0 / 720.0, 1.0 / 40_320.0, 1.0 / 3_628_800.0, 1.0 / 479_001_600.0],
    );
    let odd =
        polynomial(r * r, [1.0, 1.0 / 6.0, 1.0 / 120.0, 1.0 / 5040.0, 1.0 / 362_880.0, 1.0 / 39_916_800.0]);
    let value = (even + r * odd) * f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    if x < LEAST { 0.0 } else { value }
}

/// ln(1 + x) for x from 0 to 1: the series of 2 artanh(x / (2 + x)).
#[inline(always)]
pub fn ln_1p_of_share(x: f64) -> f64 {
    let s = x / (2.0 + x);
    // The floor spares the series subnormal products, and changes nothing that `f64` can show.
    let t = if s > 1e-9 { s * s } else { 0.0 };
    let even = polynomial(
        t * t,
        [1.0, 1.0 / 5.0, 1.0 / 9.0, 1.0 / 13.0, 1.0 / 17.0, 1.0 / 21.0, 1.0 / 25.0, 1.0 / 29.0],
    );
    let odd = polynomial(
        t * t,
        [1.0 / 3.0, 1.0 / 7.0, 1.0 / 11.0, 1.0 / 15.0, 1.0 / 19.0, 1.0 / 23.0, 1.0 / 27.0, 1.0 / 31.0],
    );
    2.0 * s * (even + t * odd)
}

#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    coefficients.iter().rev().skip(1).fold(coefficients[N - 1], |sum, coefficient| sum * x + coefficient)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_equal_the_standard_library_to_rounding() {
        for x in (0..70_000).map(|step| -f64::from(step) / 100.003) {
            let share = x.exp();
            assert!((exp_of_negative(x) / share - 1.0).abs() < 1e-15, "{x}");
            assert!((ln_1p_of_share(share) / share.ln_1p() - 1.0).abs() < 1e-15, "{x}");
        }
        assert_eq!([0.0, -800.0, f64::NEG_INFINITY].map(exp_of_negative), [1.0, 0.0, 0.0]);
        assert!(exp_of_negative(f64::NAN).is_nan() && ln_1p_of_share(f64::NAN).is_nan());
    }
}
