//! The cryptography behind every outgoing TLS connection.

pub fn install_provider() {
    // Fails only if the embedding program has chosen a provider, which serves as well.
    #[expect(deprecated, reason = "sqlx and the NATS client are built on ring as well")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
