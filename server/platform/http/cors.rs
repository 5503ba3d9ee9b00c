//! What pages of the origins in `BEAM_CORS_ORIGINS` may do.

use std::time::Duration;

use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, Any, CorsLayer};

use crate::platform::origins::Origins;

/// How long a browser may go without asking again, and so how long a removed origin may linger.
const PERMISSION_LIFETIME: Duration = Duration::from_secs(600);

/// Any request with a key of the page's own. Credentials are never allowed, so the browser sends
/// no cookie. `None` if no origin is named.
pub(super) fn layer(origins: &Origins) -> Option<CorsLayer> {
    let named: Vec<_> = origins.iter().filter_map(|url| url.origin().parse().ok()).collect();
    (!named.is_empty()).then(|| {
        CorsLayer::new()
            .allow_origin(AllowOrigin::list(named))
            .allow_methods(AllowMethods::mirror_request())
            // A wildcard would not cover `Authorization`.
            .allow_headers(AllowHeaders::mirror_request())
            .expose_headers(Any)
            .max_age(PERMISSION_LIFETIME)
    })
}
