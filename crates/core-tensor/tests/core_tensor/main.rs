//! Tensors and kernels against one plain reference, their stored forms, and bad input.

mod allocator;
mod baseline;
mod casts;
mod display;
mod frames;
mod generate;
mod halves;
mod large;
mod limits;
mod reference;
mod sequences;
mod short_texts;
mod stored;
mod views;
mod writing;
