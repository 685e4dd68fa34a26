//! Comparison with a constant.

use std::cmp::Ordering;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use tensorfeed_core_tensor::kernel::{Work, Writer, vectorized};
use tensorfeed_core_tensor::{DType, Number, Scalar, Tensor, with_number};
use tensorfeed_validate::{Interval, Ordered};

use crate::TransformError;

/// How an element must stand to a constant. NaN stands in none but [`Relation::Ne`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// `element == constant`
    Eq,
    /// `element != constant`
    Ne,
    /// `element > constant`
    Gt,
    /// `element >= constant`
    Ge,
    /// `element < constant`
    Lt,
    /// `element <= constant`
    Le,
}

impl Relation {
    fn holds(self, order: Ordering) -> bool {
        match self {
            Relation::Eq => order.is_eq(),
            Relation::Ne => order.is_ne(),
            Relation::Gt => order.is_gt(),
            Relation::Ge => order.is_ge(),
            Relation::Lt => order.is_lt(),
            Relation::Le => order.is_le(),
        }
    }

    /// The values for which it holds, or for `Ne` those for which it does not.
    #[inline]
    fn interval<T: Ordered>(self, constant: &Scalar) -> Interval<T> {
        Interval::new(match self {
            Relation::Eq | Relation::Ne => (Included(constant), Included(constant)),
            Relation::Gt => (Excluded(constant), Unbounded),
            Relation::Ge => (Included(constant), Unbounded),
            Relation::Lt => (Unbounded, Excluded(constant)),
            Relation::Le => (Unbounded, Included(constant)),
        })
    }
}

/// Compares each element with a constant, and gives 1 where the relation holds and 0 elsewhere.
///
/// Integers compare exactly with any number. A float tensor takes the constant at its own
/// precision, though one beyond its range stays finite. A bool counts as 0 or 1. Text compares
/// with text by code point, and text against a number is an error.
///
/// ```
/// use tensorfeed_transform::{Mask, Relation};
///
/// let mask = Mask::new(Relation::Ge, 1.5).apply(&[1u8, 2])?;
/// assert_eq!(mask.as_slice::<bool>()?, [false, true]);
/// # Ok::<(), tensorfeed_transform::TransformError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct Mask {
    relation: Relation,
    constant: Scalar,
    dtype: DType,
}

/// Tests the input at a range of positions, with its type erased so that each test is compiled
/// once and not for each output dtype.
trait Test: Sync {
    fn write(&self, positions: Range<usize>, writer: &mut Writer<'_, bool>);
    fn store(&self, positions: Range<usize>, results: &mut [bool]);
}

struct Each<'a, T, F>(&'a [T], F);

impl<T: Sync, F: Fn(&T) -> bool + Copy + Sync> Test for Each<'_, T, F> {
    fn write(&self, positions: Range<usize>, writer: &mut Writer<'_, bool>) {
        let (values, test) = (&self.0[positions], self.1);
        vectorized(
            #[inline(always)]
            move || writer.map_unordered(values, test),
        );
    }

    fn store(&self, positions: Range<usize>, results: &mut [bool]) {
        let (values, test) = (&self.0[positions], self.1);
        vectorized(
            #[inline(always)]
            move || {
                results.iter_mut().zip(values).for_each(|(result, value)| *result = test(value))
            },
        );
    }
}

impl Mask {
    /// A mask of `bool`.
    pub fn new(relation: Relation, constant: impl Into<Scalar>) -> Self {
        Mask { relation, constant: constant.into(), dtype: DType::Bool }
    }

    /// Sets the output's dtype.
    ///
    /// # Errors
    /// If it is text.
    pub fn dtype(self, dtype: DType) -> Result<Self, TransformError> {
        if dtype == DType::Str {
            Err(TransformError::TextOutput)
        } else {
            Ok(Mask { dtype, ..self })
        }
    }

    pub(crate) fn write(
        &self,
        input: &Tensor<'_>,
        out: &mut Tensor<'static>,
    ) -> Result<(), TransformError> {
        let (relation, dtype) = (self.relation, input.dtype());
        match &self.constant {
            constant if (constant.dtype() == DType::Str) != (dtype == DType::Str) => {
                Err(TransformError::Incomparable { dtype, constant: constant.clone() })
            }
            _ if !input.is_contiguous() => self.write(&input.contiguous()?, out),
            // The bytes of UTF-8 are in the order of its code points.
            Scalar::Text(constant) => {
                let test = |text: &String| relation.holds(text.cmp(constant));
                self.write_results(input, &Each(input.as_slice()?, test), out)
            }
            constant => with_number!(
                dtype,
                T => self.compare::<T>(input, constant, out),
                str => Err(TransformError::TextOutput),
            ),
        }
    }

    fn compare<T: Ordered>(
        &self,
        input: &Tensor<'_>,
        constant: &Scalar,
        out: &mut Tensor<'static>,
    ) -> Result<(), TransformError> {
        let values = input.as_slice::<T>()?;
        let interval = self.relation.interval::<T>(&at_precision_of::<T>(constant));
        let mut write = |test: &dyn Test| self.write_results(input, test, out);
        // One comparison is quicker than an interval's two, but half floats have no quick one.
        let is_native = const { !(T::DTYPE.is_float() && T::DTYPE.size() == 2) };
        match (self.relation, interval.ends().filter(|_| is_native)) {
            (Relation::Gt | Relation::Ge, Some((min, _))) => {
                write(&Each(values, move |&value: &T| value >= min))
            }
            (Relation::Lt | Relation::Le, Some((_, max))) => {
                write(&Each(values, move |&value: &T| value <= max))
            }
            (Relation::Eq | Relation::Ne, Some((min, max))) if min == max => {
                let negated = self.relation == Relation::Ne;
                write(&Each(values, move |&value: &T| (value == min) != negated))
            }
            (relation, _) => {
                let negated = relation == Relation::Ne;
                write(&Each(values, move |&value: &T| interval.contains(value) != negated))
            }
        }
    }

    fn write_results(
        &self,
        input: &Tensor<'_>,
        test: &dyn Test,
        out: &mut Tensor<'static>,
    ) -> Result<(), TransformError> {
        let bytes = input.len().saturating_mul(input.dtype().size() + self.dtype.size());
        let work = Work::bytes(bytes).unit(64);
        if self.dtype == DType::Bool {
            return out.write(input.shape(), work, |range, writer| {
                test.write(range, writer);
                Ok(())
            });
        }
        with_number!(self.dtype, D => out.write(input.shape(), work, |range, writer| {
            write_as::<D>(test, range, writer);
            Ok(())
        }), str => Err(TransformError::TextOutput))
    }
}

fn write_as<D: Number>(test: &dyn Test, range: Range<usize>, writer: &mut Writer<'_, D>) {
    const BLOCK: usize = 1024;
    let (mut block, zero, one) = ([false; BLOCK], D::default(), true.cast_lossy::<D>());
    for start in range.clone().step_by(BLOCK) {
        let results = &mut block[..BLOCK.min(range.end - start)];
        test.store(start..start + results.len(), results);
        vectorized(
            #[inline(always)]
            || writer.map(results, move |&holds| if holds { one } else { zero }),
        );
    }
}

#[inline]
fn at_precision_of<T: Number>(constant: &Scalar) -> Scalar {
    let rounded: T = match *constant {
        _ if !T::DTYPE.is_float() => return constant.clone(),
        Scalar::Float(value) => value.cast_lossy(),
        Scalar::Int(value) => match (i64::try_from(value), u64::try_from(value)) {
            (Ok(value), _) => value.cast_lossy(),
            (_, Ok(value)) => value.cast_lossy(),
            _ => (value as f64).cast_lossy(),
        },
        _ => return constant.clone(),
    };
    if rounded.cast_lossy::<f64>().is_finite() { rounded.into() } else { constant.clone() }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    relation: Relation,
    constant: Scalar,
    dtype: Option<DType>,
}

impl TryFrom<Stored> for Mask {
    type Error = TransformError;

    fn try_from(Stored { relation, constant, dtype }: Stored) -> Result<Self, TransformError> {
        Mask::new(relation, constant).dtype(dtype.unwrap_or(DType::Bool))
    }
}
