//! Matching shapes against patterns that share names.

use smallvec::SmallVec;
use tensorfeed_core_tensor::kernel::same_name;

use crate::{AxisPattern, Pattern, ShapeError};

/// The size behind each axis name, across any number of patterns.
///
/// ```
/// use tensorfeed_shape::{Pattern, Sizes};
///
/// let (ids, labels): (Pattern, Pattern) = ("batch seq".parse()?, "batch".parse()?);
/// let mut sizes = Sizes::new();
/// sizes.bind(&ids, &[2, 7])?;
/// let error = sizes.bind(&labels, &[3]).unwrap_err();
/// assert_eq!(error.to_string(), "axis 0 has size 3, but `batch` is already 2");
/// # Ok::<(), tensorfeed_shape::ShapeError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Sizes<'p> {
    bound: SmallVec<[(&'p str, usize); 4]>,
}

impl<'p> Sizes<'p> {
    /// No name has a size yet.
    #[inline]
    pub fn new() -> Self {
        Sizes::default()
    }

    /// The size behind a name.
    #[inline(always)]
    pub fn get(&self, name: &str) -> Option<usize> {
        for &(known, size) in &self.bound {
            if same_name(known, name) {
                return Some(size);
            }
        }
        None
    }

    /// Matches a shape, and keeps the sizes of the names that are new.
    ///
    /// # Errors
    /// If the shape has another rank, or a size is out of bounds or differs from its name's. No
    /// name is kept then.
    #[inline]
    pub fn bind(&mut self, pattern: &'p Pattern, shape: &[usize]) -> Result<(), ShapeError> {
        let known = self.bound.len();
        let bound = match pattern.rank() {
            // The usual case needs no expanding.
            Some(rank) if rank == shape.len() => self.bind_axes(pattern.axes().iter(), shape),
            _ => match pattern.expand(shape.len()) {
                Some(axes) => self.bind_axes(axes, shape),
                None => return Err(wrong_rank(pattern, shape)),
            },
        };
        bound.map_err(|(axis, expected)| {
            let size = expected.name().and_then(|name| self.get(name));
            self.bound.truncate(known);
            wrong_size(axis, expected, size, shape[axis])
        })
    }

    /// Fails with the first axis that does not fit.
    #[inline(always)]
    fn bind_axes(
        &mut self,
        axes: impl Iterator<Item = &'p AxisPattern>,
        shape: &[usize],
    ) -> Result<(), (usize, &'p AxisPattern)> {
        for (axis, (expected, &found)) in axes.zip(shape).enumerate() {
            if !expected.bounds().contains(&found) {
                return Err((axis, expected));
            }
            let Some(name) = expected.name() else { continue };
            match self.get(name) {
                Some(size) if size != found => return Err((axis, expected)),
                Some(_) => {}
                None => self.bound.push((name, found)),
            }
        }
        Ok(())
    }
}

#[cold]
fn wrong_rank(pattern: &Pattern, shape: &[usize]) -> ShapeError {
    ShapeError::Rank { pattern: pattern.clone(), found: shape.to_vec() }
}

#[cold]
fn wrong_size(axis: usize, pattern: &AxisPattern, size: Option<usize>, found: usize) -> ShapeError {
    match pattern.name().zip(size) {
        Some((name, expected)) if expected != found => {
            ShapeError::Name { axis, name: name.to_owned(), expected, found }
        }
        _ => ShapeError::Size { axis, expected: pattern.clone(), found },
    }
}
