//! Functions that err far less than bf16 does, and cost a third of the exact ones. They need fused multiply-adds, which every
//! processor with a narrow product has.

/// The polynomial with these coefficients, the lowest first.
#[inline(always)]
fn polynomial<const TERMS: usize>(x: f32, coefficients: [f32; TERMS]) -> f32 {
    let mut sum = coefficients[TERMS - 1];
    for term in (0..TERMS - 1).rev() {
        sum = sum.mul_add(x, coefficients[term]);
    }
    sum
}

/// For x up to 0, and no less than 2⁻⁴⁰.
#[inline(always)]
pub(super) fn exp2(x: f32) -> f32 {
    // Adding this leaves the nearest whole number, plus the bias of an exponent, in the last bits.
    const ROUNDING: f32 = 12_582_912.0 + 127.0;
    let x = if x < -40.0 { -40.0 } else { x };
    let shifted = x + ROUNDING;
    polynomial(x - (shifted - ROUNDING), [0.999_928_06, 0.693_261, 0.242_611_23, 0.055_171_765])
        * f32::from_bits(shifted.to_bits() << 23)
}

/// A ReLU, less a minimax fit of |x| Φ(−|x|) that is 0 at both of its ends.
#[inline(always)]
pub(super) fn gelu(x: f32) -> f32 {
    const END: f32 = 4.25;
    const FIT: [f32; 8] = [
        0.117_194_705,
        -0.062_369_58,
        -0.026_058_06,
        0.024_698_952,
        -0.004_084_777,
        -8.970_91e-4,
        3.455_499e-4,
        -2.944_375_6e-5,
    ];
    let size = if x.abs() < END { x.abs() } else { END };
    // Not `max`, which would hide a NaN.
    (size * (size - END)).mul_add(polynomial(size, FIT), if x < 0.0 { 0.0 } else { x })
}

/// Of two numbers from 0 to 1, with ties rounded up.
#[inline(always)]
pub(super) fn bf16_pair(first: f32, second: f32) -> u32 {
    first.to_bits().wrapping_add(0x8000) >> 16 | second.to_bits().wrapping_add(0x8000) & 0xffff_0000
}

#[cfg(test)]
mod tests {
    use burn::prelude::*;

    use super::*;

    #[test]
    fn they_are_within_a_ten_thousandth_of_the_exact_functions() {
        let grid = Vec::from_iter((-4000..4000).map(|step| step as f32 / 101.0));
        let exact = burn::tensor::activation::gelu(Tensor::<1>::from_floats(&grid[..], &Device::flex()));
        for (&x, exact) in grid.iter().zip(exact.try_into_vec_as::<f32>().unwrap()) {
            assert!((gelu(x) - exact).abs() < 1e-4, "{x}");
            assert!((exp2(-x.abs()) / (-x.abs()).exp2() - 1.0).abs() < 1e-4, "{x}");
        }
        assert!(gelu(f32::NAN).is_nan() && exp2(f32::NAN).is_nan() && gelu(-1e9) == 0.0);
    }
}
