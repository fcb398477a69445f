//! Seeded chance that is the same on every host.
//!
//! A draw depends only on its seed, its stream and its number. So there is no generator to save,
//! and a program that is loaded into the middle of a run draws what it would have from the start.
//! Only raw words are taken from ChaCha, and only `libm` and IEEE arithmetic are applied to them.

use std::f64::consts::TAU;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::{Diagnostic, InSeconds, Result, Time};

/// The 32-bit words that are set aside for each draw: one ChaCha block.
const WORDS: u128 = 16;

const BILLION: u32 = 1_000_000_000;

/// Up to eight random numbers.
pub(super) struct RandomDraw(ChaCha8Rng);

impl RandomDraw {
    pub(super) fn new(seed: u64, stream: u64, number: u64) -> Self {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        let mut generator = ChaCha8Rng::from_seed(key);
        generator.set_stream(stream);
        generator.set_word_pos(u128::from(number) * WORDS);
        Self(generator)
    }

    pub(super) fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.0.next_u64()) * u128::from(bound)) >> 64) as u64
    }

    /// Above zero, so that it has a logarithm, and at most one.
    fn fraction(&mut self) -> f64 {
        ((self.0.next_u64() >> 11) + 1) as f64 / (1u64 << 53) as f64
    }

    /// A standard normal deviate, by the Box-Muller transform.
    fn deviate(&mut self) -> f64 {
        libm::sqrt(-2.0 * libm::log(self.fraction())) * libm::cos(TAU * self.fraction())
    }
}

/// A probability, in billionths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub(crate) struct Probability(u32);

impl Probability {
    pub(super) fn comes_up(self, mut draw: RandomDraw) -> bool {
        draw.below(BILLION.into()) < self.0.into()
    }
}

impl TryFrom<f64> for Probability {
    type Error = &'static str;

    fn try_from(chance: f64) -> Result<Self, Self::Error> {
        (1e-9..=1.0)
            .contains(&chance)
            .then(|| Self((chance * f64::from(BILLION)).round() as u32))
            .ok_or("a probability is from 0.000000001 to 1")
    }
}

impl From<Probability> for f64 {
    fn from(chance: Probability) -> Self {
        f64::from(chance.0) / f64::from(BILLION)
    }
}

/// How the length of an interval is distributed. Its figures are seconds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(super) enum IntervalLaw {
    Fixed(InSeconds),
    Uniform {
        least: InSeconds,
        most: InSeconds,
    },
    Exponential {
        mean: InSeconds,
    },
    /// A sample below zero counts as zero.
    Normal {
        mean: InSeconds,
        deviation: InSeconds,
    },
    LogNormal {
        mean: InSeconds,
        deviation: InSeconds,
    },
}

impl IntervalLaw {
    pub(super) fn check(self) -> Result<()> {
        match self {
            Self::Uniform { least, most } if least.0 > most.0 => {
                Err(Diagnostic::error("in a uniform distribution, `least` is more than `most`"))
            }
            Self::LogNormal { mean, .. } if mean.0 == Time::ZERO => {
                Err(Diagnostic::error("a log-normal distribution has a `mean` above zero"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn sample(self, draw: &mut RandomDraw) -> Time {
        let nanos = |span: InSeconds| span.0.nanos() as f64;
        let sample = match self {
            Self::Fixed(time) => nanos(time),
            Self::Uniform { least, most } => {
                nanos(least) + (nanos(most) - nanos(least)) * draw.fraction()
            }
            Self::Exponential { mean } => -nanos(mean) * libm::log(draw.fraction()),
            Self::Normal { mean, deviation } => nanos(mean) + nanos(deviation) * draw.deviate(),
            Self::LogNormal { mean, deviation } => {
                let spread = nanos(deviation) / nanos(mean);
                let variance = libm::log1p(spread * spread);
                nanos(mean) * libm::exp(libm::sqrt(variance) * draw.deviate() - variance / 2.0)
            }
        };
        Time::from_nanos(sample as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_word_is_that_of_the_chacha8_reference_vector() {
        assert_eq!(
            RandomDraw::new(0, 0, 0).0.next_u64().to_le_bytes(),
            0x3E00_EF2F_895F_40D6_u64.to_be_bytes()
        );
    }

    #[test]
    fn each_distribution_has_its_mean_its_deviation_and_the_same_bits_on_every_host() {
        let cases = [
            ("fixed = 2", 0.0, 2_000_000_000),
            ("uniform = { least = 1, most = 3 }", 0.577, 1_752_315_522),
            ("exponential = { mean = 2 }", 2.0, 1_955_493_291),
            ("normal = { mean = 2, deviation = 0.5 }", 0.5, 2_539_171_569),
            ("log-normal = { mean = 2, deviation = 1 }", 1.0, 2_977_142_419),
        ];
        let mut firsts = Vec::new();
        for (text, deviation, _) in cases {
            let distribution: IntervalLaw = toml::from_str(text).unwrap();
            let nanos = |number| distribution.sample(&mut RandomDraw::new(1, 2, number)).nanos();
            let samples: Vec<f64> = (0..20_000).map(|number| nanos(number) as f64 / 1e9).collect();
            let mean = samples.iter().sum::<f64>() / 20_000.0;
            let variance = samples.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 20_000.0;
            assert!((mean - 2.0).abs() < 0.05, "{text}: {mean}");
            assert!((variance.sqrt() - deviation).abs() < 0.07, "{text}: {variance}");
            firsts.push(nanos(0));
        }
        assert_eq!(firsts, cases.map(|(.., first)| first));
    }
}
