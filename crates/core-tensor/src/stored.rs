//! Tensors as serde data: `{"dtype": "i64", "shape": [2], "data": [1, 2]}`.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::{DType, Scalar, Tensor, TensorError, with_dtype};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredTensor {
    dtype: DType,
    shape: Vec<usize>,
    data: Vec<Scalar>,
}

impl Tensor<'_> {
    /// A copy of the elements as scalars, in row-major order.
    ///
    /// # Errors
    /// If the copy cannot be allocated.
    pub fn to_scalars(&self) -> Result<Vec<Scalar>, TensorError> {
        let (dtype, mut scalars) = (self.dtype(), Vec::new());
        if scalars.try_reserve_exact(self.len()).is_err() {
            return Err(TensorError::Allocation { dtype, shape: self.shape().to_vec() });
        }
        with_dtype!(dtype, T => scalars.extend(self.to_vec::<T>()?.into_iter().map(Into::into)));
        Ok(scalars)
    }
}

impl Serialize for Tensor<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let data = self.to_scalars().map_err(ser::Error::custom)?;
        StoredTensor { dtype: self.dtype(), shape: self.shape().to_vec(), data }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Tensor<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredTensor { dtype, shape, data } = StoredTensor::deserialize(deserializer)?;
        Tensor::from_scalars(dtype, &shape, &data).map_err(de::Error::custom)
    }
}
