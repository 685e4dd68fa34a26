//! What can go wrong with OpenVINO.

use std::path::PathBuf;

use openvino::InferenceError;
use tensorfeed_dispatch::validate::ValidationError;
use tensorfeed_dispatch::{EngineError, Port};

/// Why OpenVINO or a model cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum OpenVinoError {
    /// The shared library is missing, too old, or not OpenVINO.
    #[error(
        "cannot load OpenVINO: {cause}; get it with `pip install --no-deps openvino`, and set \
         OPENVINO_LIBRARY to the library `openvino_c` in that package's `libs` folder"
    )]
    Library { cause: EngineError },

    /// OpenVINO could not read or compile the file.
    #[error("cannot load {}: {cause}", path.display())]
    Load { path: PathBuf, cause: EngineError },

    /// An input or output has a dtype that tensorfeed lacks.
    #[error("`{name}` holds {found}, which is no dtype of tensorfeed")]
    Unsupported { name: String, found: String },

    /// The model passes text through a step in which OpenVINO could free it twice, or use an earlier
    /// call's.
    #[error("OpenVINO cannot safely pass text through `{name}`, whose operator is {kind}")]
    TextStep { name: String, kind: String },

    /// An output cannot be copied, or holds text that is not UTF-8.
    #[error("cannot read output `{name}`: {cause}")]
    Output { name: String, cause: EngineError },

    /// An input has a value that OpenVINO would change, text with a NUL, or no text to take apart.
    #[error("OpenVINO cannot take input `{name}`: {cause}")]
    Input { name: String, cause: EngineError },

    /// The model's names or shapes make no signature.
    #[error("the model's signature is not valid: {cause}")]
    Signature { cause: ValidationError },

    /// A call to OpenVINO failed.
    #[error("{}", one_line(cause))]
    Call { cause: InferenceError },
}

impl OpenVinoError {
    #[cold]
    pub(crate) fn input(port: &Port, cause: impl Into<EngineError>) -> Self {
        OpenVinoError::Input { name: port.name().to_owned(), cause: cause.into() }
    }
}

impl From<InferenceError> for OpenVinoError {
    fn from(cause: InferenceError) -> Self {
        OpenVinoError::Call { cause }
    }
}

/// OpenVINO starts a message with a line for each source file that the exception passed through.
fn one_line(error: &InferenceError) -> String {
    let Some(message) = &error.message else { return error.to_string() };
    let lines = message.lines().filter(|line| !line.starts_with("Exception from "));
    lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}
