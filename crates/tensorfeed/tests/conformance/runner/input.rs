//! A case's tensors and values, built by the library and laid out in memory.

use serde::Deserialize;
use tensorfeed::ndarray::{ArrayD, Axis, Slice};
use tensorfeed::tensor::{
    AsTensor, DType, Element, Scalar, Tensor, TensorError, Value, with_dtype,
};

#[derive(Clone, Copy, Debug)]
pub(super) enum Layout {
    RowMajor,
    ColumnMajor,
    Reversed,
    Stepped,
}

impl Layout {
    pub(super) const ALL: [Layout; 4] =
        [Layout::RowMajor, Layout::ColumnMajor, Layout::Reversed, Layout::Stepped];

    /// Assigns the values to an array with this layout's strides.
    fn arrange<T: Element>(self, values: ArrayD<T>) -> ArrayD<T> {
        let (mut shape, rank) = (values.shape().to_vec(), values.ndim());
        let mut array = match self {
            _ if values.is_empty() => return values,
            Layout::RowMajor => return values,
            Layout::ColumnMajor => {
                shape.reverse();
                ArrayD::default(shape).reversed_axes()
            }
            Layout::Reversed => {
                let mut array = ArrayD::default(shape);
                (0..rank).for_each(|axis| array.invert_axis(Axis(axis)));
                array
            }
            Layout::Stepped => {
                // Gaps in every axis would take memory that is exponential in the rank.
                let step = |axis: usize| if axis == 0 || axis + 2 >= rank { 2 } else { 1 };
                let mut array =
                    ArrayD::default(Vec::from_iter((0..rank).map(|axis| step(axis) * shape[axis])));
                array.slice_each_axis_inplace(|axis| {
                    Slice::new(0, None, step(axis.axis.0) as isize)
                });
                array
            }
        };
        array.assign(&values);
        array
    }
}

/// A tensor that is not built yet, since building it may be what the library refuses.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TensorData {
    dtype: DType,
    shape: Vec<usize>,
    data: Vec<Scalar>,
}

impl TensorData {
    pub(super) fn build(&self, layout: Layout) -> Result<Tensor<'static>, TensorError> {
        let tensor = Tensor::from_scalars(self.dtype, &self.shape, &self.data)?;
        with_dtype!(self.dtype, T => Ok(layout.arrange(tensor.into_array::<T>()?).into()))
    }
}

pub(super) fn build_all(
    tensors: &[TensorData],
    layout: Layout,
) -> Result<Vec<Tensor<'static>>, TensorError> {
    tensors.iter().map(|tensor| tensor.build(layout)).collect()
}

/// A sample's field or a model's input.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum ValueData {
    Scalar(Scalar),
    Scalars(Vec<Scalar>),
    Lists(Vec<ValueData>),
    Tensor(TensorData),
}

/// The same as a user holds it. The library makes a tensor of the lists, or refuses them.
pub(super) enum Held {
    Value(Value<'static>),
    Scalars(Vec<Scalar>),
    Lists(Vec<Held>),
}

impl ValueData {
    pub(super) fn build(&self, layout: Layout) -> Result<Held, TensorError> {
        Ok(match self {
            ValueData::Scalar(scalar) => Held::Value(Value::Scalar(scalar.clone())),
            ValueData::Tensor(tensor) => Held::Value(Value::Tensor(tensor.build(layout)?)),
            ValueData::Scalars(scalars) => Held::Scalars(scalars.clone()),
            ValueData::Lists(lists) => {
                Held::Lists(lists.iter().map(|list| list.build(layout)).collect::<Result<_, _>>()?)
            }
        })
    }
}

impl AsTensor for Held {
    fn as_tensor(&self) -> Result<Tensor<'_>, TensorError> {
        match self {
            Held::Value(value) => value.as_tensor(),
            Held::Scalars(scalars) => scalars.as_tensor(),
            Held::Lists(lists) => lists.as_tensor(),
        }
    }

    fn as_value(&self) -> Result<Value<'_>, TensorError> {
        match self {
            Held::Value(value) => value.as_value(),
            Held::Scalars(scalars) => scalars.as_value(),
            Held::Lists(lists) => lists.as_value(),
        }
    }
}
