# shellcheck shell=bash
# Every kind of client over HTTPS and wss. Each must refuse Caddy's authority until it is told to
# trust it, in the way that the manual says.

always_compose_with --profile tls

check_out current
install_tls
in_deploy follow "A private authority" 1
authority=$CHECKOUT/deploy/authority.pem
eventually is_ready
unset SSL_CERT_FILE

step "The Python SDK"
refused "certificate" client main_job.py
SSL_CERT_FILE=$authority client main_job.py

step "The TypeScript SDK"
refused "certificate" client main-job.mjs
NODE_EXTRA_CA_CERTS=$authority client main-job.mjs

step "The Rust client, in the command line"
# In its image, since the binary may need a newer C library than this machine has.
demo=(podman run --rm --network host --add-host "$DOMAIN:$HOST_IPV4" -e BEAM_URL)
demo+=(-v "$authority:/authority.pem:ro")
refused "certificate" "${demo[@]}" beam-directory:server demo
quietly "${demo[@]}" -e SSL_CERT_FILE=/authority.pem beam-directory:server demo

step "The console's cookie, in Chromium"
token=$(sed -n 's/^BEAM_ADMIN_TOKEN=//p' deploy/.env)
home=$SCRATCH/home
mkdir -p "$home/.pki/nssdb"
certutil -d "sql:$home/.pki/nssdb" -N --empty-password
HOME=$home BEAM_ADMIN_TOKEN=$token refused ERR_CERT_AUTHORITY_INVALID client console.mjs
certutil -d "sql:$home/.pki/nssdb" -A -t C,, -n beam -i "$authority"
HOME=$home BEAM_ADMIN_TOKEN=$token client console.mjs

step "A webhook"
export SSL_CERT_FILE=$authority
compose exec -T caddy cat /data/caddy/pki/authorities/local/root.key >"$SCRATCH/authority.key"
quietly openssl req -x509 -CA "$authority" -CAkey "$SCRATCH/authority.key" \
  -newkey rsa:2048 -nodes -subj /CN=webhook -addext "subjectAltName=IP:$HOST_IPV4" \
  -addext basicConstraints=CA:FALSE -keyout "$SCRATCH/webhook.key" -out "$SCRATCH/webhook.pem"
webhook=(client webhook.py "$HOST_IPV4" "$SCRATCH/webhook.pem" "$SCRATCH/webhook.key")
echo "BEAM_WEBHOOK_ALLOW=$HOST_IPV4" >>deploy/.env
quietly compose up -d --wait
eventually is_ready
refused DELIVERY_FAILED "${webhook[@]}"
in_deploy follow "A private authority" 2
eventually is_ready
"${webhook[@]}"
