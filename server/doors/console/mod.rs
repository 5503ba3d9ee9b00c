//! The web console: the files in `web/`, and signing in. Its pages call the ordinary REST routes.

mod files;
mod session;

pub use files::file_routes;
pub use session::session_routes;
