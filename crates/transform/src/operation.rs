//! The calls that all operations share, and any one of them as data.

use serde::{Deserialize, Serialize};
use tensorfeed_core_tensor::kernel::write_or_clear;
use tensorfeed_core_tensor::{AsTensor, Tensor};

use crate::{Chain, Concatenate, Fill, Mask, OneHot, PadEnd, Slice, TransformError, TypeCast};

macro_rules! operations {
    ($($name:ident),*) => {
        /// Any one operation. In JSON it is an object whose one key is the operation's name.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Operation {
            $(#[doc = concat!("See [`", stringify!($name), "`].")] $name($name),)*
        }

        impl Operation {
            pub(crate) fn write(
                &self,
                input: &Tensor<'_>,
                out: &mut Tensor<'static>,
            ) -> Result<(), TransformError> {
                match self { $(Operation::$name(operation) => operation.write(input, out),)* }
            }
        }

        $(impl From<$name> for Operation {
            fn from(operation: $name) -> Self {
                Operation::$name(operation)
            }
        }

        impl $name {
            /// Starts a chain of this operation and the next.
            pub fn then(self, next: impl Into<Operation>) -> Chain {
                Chain::default().then(self).then(next)
            }
        })*
    };
}
operations!(OneHot, Fill, TypeCast, Slice, Mask, PadEnd, Concatenate);

/// Thin generic shells over each type's `write`.
macro_rules! shells {
    ($($name:ident $({ $($more:ident)* })?),*) => {$(
        impl $name {
            $($(shells!(@ $more);)*)?

            /// Applies it into `out`, reusing its memory.
            ///
            /// # Errors
            /// As for [`Self::apply`]. `out` is then empty.
            #[inline]
            pub fn apply_into(
                &self,
                input: &(impl AsTensor + ?Sized),
                out: &mut Tensor<'static>,
            ) -> Result<(), TransformError> {
                write_or_clear(out, |out| match input.as_tensor() {
                    Ok(ref input) => self.write(input, out),
                    Err(cause) => Err(cause.into()),
                })
            }
        }
    )*};
    (@ apply) => {
        /// Applies it to a tensor, a slice, nested lists or an ndarray.
        ///
        /// # Errors
        /// If the input does not suit it, as the type's documentation says, or the output cannot
        /// be allocated.
        #[inline]
        pub fn apply(
            &self,
            input: &(impl AsTensor + ?Sized),
        ) -> Result<Tensor<'static>, TransformError> {
            let mut out = Tensor::default();
            self.apply_into(input, &mut out)?;
            Ok(out)
        }
    };
}
shells! {
    OneHot { apply }, Fill { apply }, TypeCast { apply }, Mask { apply }, PadEnd { apply },
    Concatenate { apply }, Operation { apply }, Chain { apply }, Slice
}
