//! Checks of parameters, values and signatures against plain references, and their stored forms.

#[path = "../../../shape/tests/shape/generate.rs"]
mod generate;
mod parameters;
mod signatures;
mod values;
