//! Broadcasts, sums and patterns against plain references, and bad input.

mod broadcasts;
mod generate;
mod patterns;
mod sums;
