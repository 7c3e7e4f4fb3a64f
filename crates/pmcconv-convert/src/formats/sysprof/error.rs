//! The errors of `sysprof_capture`, in the model's terms.

use pmcconv_model::Error;
use sysprof_capture::Fault;

pub(super) fn to_model_error(error: sysprof_capture::Error) -> Error {
    match error.fault {
        Fault::Io(cause) => Error::Read { offset: error.offset, cause },
        Fault::FileTooLarge(limit) => Error::Limit { what: "bytes in an embedded file", limit },
        _ => Error::Invalid(error.to_string()),
    }
}
