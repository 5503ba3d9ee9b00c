//! `/mcp`: its tools through the official client, and its transport through plain HTTP.

mod assistant;
mod tools;
mod transport;
