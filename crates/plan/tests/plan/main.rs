//! Plans against plain references, their stored forms, and bad input.

mod batches;
mod errors;
mod generate;
mod packing;
mod shards;
mod shuffles;
mod stored;
mod streams;
