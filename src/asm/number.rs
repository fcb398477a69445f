//! Decimal numbers in constants, converted exactly to fixed and floating point.

use num_bigint::{BigInt, BigUint, Sign};

use super::error::{AsmError, Checked};

/// The most digits in a number, and the largest exponent. No constant can use a tenth of either.
const DIGIT_LIMIT: usize = 1000;

/// A number as a constant writes it.
pub(super) struct Decimal {
    pub(super) is_negative: bool,
    /// Its digits, without the point.
    pub(super) digits: Vec<u8>,
    /// How many of them follow the point.
    pub(super) places: usize,
    pub(super) exponent: Option<i32>,
}

impl Decimal {
    pub(super) fn parse(text: &str) -> Checked<Self> {
        let invalid = || AsmError::new(format!("`{text}` is not a decimal number"), text);
        let (mantissa, exponent) = match text.split_once(['E', 'e']) {
            Some((mantissa, exponent)) => {
                (mantissa, Some(exponent.parse::<i32>().map_err(|_| invalid())?))
            }
            None => (text, None),
        };
        let unsigned = mantissa.strip_prefix(['+', '-']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits: Vec<u8> =
            whole.bytes().chain(fraction.bytes()).map(|byte| byte.wrapping_sub(b'0')).collect();
        if digits.is_empty() || digits.iter().any(|&digit| digit > 9) {
            return Err(invalid());
        }
        if digits.len().max(exponent.unwrap_or(0).unsigned_abs() as usize) > DIGIT_LIMIT {
            let message = format!("the digits or the exponent pass the limit of {DIGIT_LIMIT}");
            return Err(AsmError::new(message, text));
        }
        Ok(Self { is_negative: text.starts_with('-'), digits, places: fraction.len(), exponent })
    }

    /// Its magnitude times ten to the `exponent` and two to the `shift`, truncated.
    fn magnitude(&self, exponent: i32, shift: i32) -> BigUint {
        let exponent = exponent + self.exponent.unwrap_or(0) - self.places as i32;
        let digits = BigUint::from_radix_be(&self.digits, 10).unwrap_or_default();
        let power = |exponent: i32| BigUint::from(10u8).pow(exponent.max(0) as u32);
        ((digits * power(exponent)) << shift.max(0)) / (power(-exponent) << (-shift).max(0))
    }

    /// As [`Self::magnitude`], but rounded by the first bit that is lost.
    fn rounded(&self, exponent: i32, shift: i32) -> BigUint {
        (self.magnitude(exponent, shift + 1) + 1u8) >> 1
    }

    /// The low 64 bits of the fixed-point number, and whether it fits in `bits`.
    pub(super) fn fixed(&self, exponent: i32, scale: i32, bits: u32) -> (u64, bool) {
        let sign = if self.is_negative { Sign::Minus } else { Sign::Plus };
        let number = BigInt::from_biguint(sign, self.rounded(exponent, scale));
        let limit = BigInt::from(1) << (bits - 1);
        let low = u64::try_from(&number & BigInt::from(u64::MAX)).unwrap_or_default();
        (low, number < limit && number >= -limit)
    }

    /// The floating-point number of `bits`, at the left of the result, unless it is out of range.
    ///
    /// `scale` is the number of zero digits that lead the fraction.
    pub(super) fn floating(&self, exponent: i32, scale: i32, bits: u32) -> Option<u128> {
        /// Enough places to show the first bit of the smallest number.
        const PLACES: i32 = 4 * 100;
        if self.digits.iter().all(|&digit| digit == 0) {
            return Some(0);
        }
        let sign = u128::from(self.is_negative) << 127;
        let width = bits.saturating_sub(8) as i32;
        let leading_bit = self.magnitude(exponent, PLACES).bits() as i32 - PLACES;
        let mut power = (leading_bit + 3).div_euclid(4) + scale;
        let mut fraction = self.rounded(exponent, width - 4 * power);
        if width > 0 && fraction.bits() as i32 > width {
            power += 1;
            fraction >>= 4;
        }
        let characteristic = u128::try_from(power + 64).ok().filter(|&biased| biased < 128)?;
        let fraction = u128::try_from(fraction).ok()? & ((1 << width) - 1);
        Some(sign | characteristic << 120 | fraction << (120 - width))
    }
}
