//! Student's t distribution.

use std::f64::consts::FRAC_PI_2;

/// Halving a right angle this many times exhausts the precision of an `f64`.
const BISECTIONS: usize = 60;

/// The distribution for a whole number of degrees of freedom, for which it is a finite series.
#[derive(Clone, Copy)]
pub(super) struct Student {
    pub degrees_of_freedom: usize,
}

impl Student {
    /// Stands in for the normal distribution, whose critical values are within 1% of these.
    pub const NEARLY_NORMAL: Self = Self { degrees_of_freedom: 1000 };

    /// Returns the chance of a value at least as far from zero as `t`.
    pub fn p_value(self, t: f64) -> f64 {
        self.beyond_angle((t.abs() / self.scale()).atan())
    }

    /// Returns the positive t that has this p-value.
    pub fn critical_value(self, p_value: f64) -> f64 {
        let mut angles = 0.0..FRAC_PI_2;
        for _ in 0..BISECTIONS {
            let middle = f64::midpoint(angles.start, angles.end);
            if self.beyond_angle(middle) > p_value {
                angles.start = middle;
            } else {
                angles.end = middle;
            }
        }
        angles.end.tan() * self.scale()
    }

    fn scale(self) -> f64 {
        (self.degrees_of_freedom as f64).sqrt()
    }

    /// Returns the p-value of `tan(angle) * scale`, by formulas 26.7.3 and 26.7.4 of Abramowitz and Stegun.
    fn beyond_angle(self, angle: f64) -> f64 {
        let (sine, cosine) = angle.sin_cos();
        let first_power = self.degrees_of_freedom % 2;
        let is_odd = first_power == 1;
        let mut term = if is_odd { cosine } else { 1.0 };
        let mut series = 0.0;
        for power in (first_power..self.degrees_of_freedom - 1).step_by(2) {
            series += term;
            term *= cosine * cosine * (power + 1) as f64 / (power + 2) as f64;
        }
        let within = if is_odd { (angle + sine * series) / FRAC_PI_2 } else { sine * series };
        (1.0 - within).max(0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_those_of_a_printed_table() {
        let printed = [(1, 0.05, 12.706), (2, 0.05, 4.303), (9, 0.01, 3.250), (12, 0.001, 4.318)];
        for (degrees_of_freedom, p_value, t) in printed {
            let student = Student { degrees_of_freedom };
            assert!((student.critical_value(p_value) - t).abs() < 0.001, "{degrees_of_freedom}");
            assert!((student.p_value(-t) / p_value - 1.0).abs() < 0.002, "{degrees_of_freedom}");
        }
    }
}
