# shellcheck shell=bash
# Debian's nginx with the example, in front of the package.

source "$ROOT/tests/install/machine.sh"

CERTIFICATES=/etc/letsencrypt/live/$DOMAIN

make_package current
boot
install_package

step "Setting nginx up, with one worker"
quietly on_machine bash -euc "
  apt-get install nginx
  mkdir -p $CERTIFICATES
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=$DOMAIN \
    -addext subjectAltName=DNS:$DOMAIN -keyout $CERTIFICATES/privkey.pem -out $CERTIFICATES/fullchain.pem
  sed s/beam.example.com/$DOMAIN/ /usr/share/doc/beam-directory/examples/nginx.conf \
    >/etc/nginx/conf.d/beam.conf
  sed -i 's/^worker_processes .*/worker_processes 1;/' /etc/nginx/nginx.conf
  sed -i 's/^#BEAM_TRUSTED_PROXIES/BEAM_TRUSTED_PROXIES/' /etc/beam-directory/environment
  systemctl restart beam-directory nginx"
export BEAM_URL=https://$DOMAIN SSL_CERT_FILE=$SCRATCH/certificate.pem
on_machine cat "$CERTIFICATES/fullchain.pem" >"$SSL_CERT_FILE"
main_job

step "Sockets, with Debian's limits and then with the manual's"
held=$(client sockets.py 1000)
((held > 350 && held < 384)) || fail "with Debian's limits it holds $held, not about 380."
quietly on_machine bash -euc "$(commands "Connections in nginx")"
eventually is_ready
raised=$(client sockets.py 1000)
((raised == 1000)) || fail "with the manual's limits it holds only $raised."
say "It held $held, and then all $raised."
