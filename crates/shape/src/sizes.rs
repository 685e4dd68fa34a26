//! Matching shapes against patterns that share names.

use smallvec::SmallVec;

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
    #[inline]
    pub fn get(&self, name: &str) -> Option<usize> {
        self.bound.iter().find(|(known, _)| *known == name).map(|&(_, size)| size)
    }

    /// Matches a shape, and keeps the sizes of the names that are new.
    ///
    /// # Errors
    /// If the shape has another rank, or a size is out of bounds or differs from its name's. No
    /// name is kept then.
    #[inline]
    pub fn bind(&mut self, pattern: &'p Pattern, shape: &[usize]) -> Result<(), ShapeError> {
        let Some(axes) = pattern.expand(shape.len()) else {
            return Err(wrong_rank(pattern, shape));
        };
        let known = self.bound.len();
        for (axis, (expected, &found)) in axes.zip(shape).enumerate() {
            let size = expected.name().and_then(|name| self.get(name));
            if !expected.bounds().contains(&found) || size.is_some_and(|size| size != found) {
                self.bound.truncate(known);
                return Err(wrong_size(axis, expected, size, found));
            }
            if let (Some(name), None) = (expected.name(), size) {
                self.bound.push((name, found));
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
