//! The real binary, run as a user would, with natively compiled code as the judge.

mod certify;
mod check;
mod command_line;
mod config;
mod cover;
mod failures;
mod firmware;
mod jumps;
mod learn;
mod library;
mod monotonic;
mod native;
mod perturb;
mod prove;
mod reasons;
mod signatures;
mod tool;
