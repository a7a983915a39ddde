# How programs test their own configuration, without loading it.
#
#   needs    a file without which the test does not apply
#   units    it applies only while one of these is active, and before one is restarted
#   files    it runs when one of these changes, or anything below one
#   always   it runs after every change
#   run      a shell command that exits 0 if all is well, and 127 if the program is absent
#   by_line  each line that it prints is a fault of its own

- name: sshd
  needs: /etc/ssh/sshd_config
  units: [ssh.service, sshd.service, ssh.socket, sshd.socket]
  files: [/etc/ssh/sshd_config*, /etc/ssh/ssh_host_*, /etc/crypto-policies]
  run: '"$(command -v sshd || echo sshd)" -t'
- name: sudo
  needs: /etc/sudoers
  files: [/etc/sudoers, /etc/sudoers.d, /usr/bin/sudo]
  # With -f it reads the same files, and does not fail on a mode that sudo accepts.
  run: visudo -c -f /etc/sudoers >/dev/null
- name: nginx
  needs: /etc/nginx/nginx.conf
  units: [nginx.service]
  files: [/etc/nginx, /usr/lib*/nginx, /usr/share/nginx/modules*]
  run: nginx -t -q
- name: Apache
  needs: /etc/apache2/apache2.conf
  units: [apache2.service]
  files: [/etc/apache2, /usr/lib/apache2]
  run: apache2ctl -t
- name: httpd
  needs: /etc/httpd/conf/httpd.conf
  units: [httpd.service]
  files: [/etc/httpd, /usr/lib*/httpd]
  run: httpd -t
- name: HAProxy
  needs: /etc/haproxy/haproxy.cfg
  units: [haproxy.service]
  files: [/etc/haproxy]
  run: haproxy -c -f /etc/haproxy/haproxy.cfg $(ls -d /etc/haproxy/conf.d 2>/dev/null | sed 's/^/-f /')
- name: lighttpd
  needs: /etc/lighttpd/lighttpd.conf
  units: [lighttpd.service]
  files: [/etc/lighttpd]
  run: lighttpd -tt -f /etc/lighttpd/lighttpd.conf
- name: Squid
  needs: /etc/squid/squid.conf
  units: [squid.service]
  files: [/etc/squid]
  run: squid -k parse
- name: PHP-FPM
  needs: /etc/php-fpm.conf
  units: [php-fpm.service]
  files: [/etc/php-fpm.*, /etc/php.*]
  run: php-fpm -t
- name: BIND
  units: [named.service, bind9.service]
  files: [/etc/bind, /etc/named*]
  run: named-checkconf
- name: Unbound
  units: [unbound.service]
  files: [/etc/unbound]
  run: unbound-checkconf
- name: dnsmasq
  units: [dnsmasq.service]
  files: [/etc/dnsmasq.*]
  run: dnsmasq --test
- name: Postfix
  needs: /etc/postfix/main.cf
  units: [postfix.service, postfix@-.service]
  files: [/etc/postfix]
  run: postconf -n >/dev/null && postconf -M >/dev/null
- name: Dovecot
  units: [dovecot.service]
  files: [/etc/dovecot]
  run: doveconf -n >/dev/null
- name: Samba
  needs: /etc/samba/smb.conf
  units: [smbd.service, smb.service]
  files: [/etc/samba]
  run: testparm -s >/dev/null
- name: rsyslog
  needs: /etc/rsyslog.conf
  units: [rsyslog.service]
  files: [/etc/rsyslog.*]
  run: rsyslogd -N1

# A module that is missing fails its stack, unless it is optional or its line
# begins with a hyphen.
- name: PAM
  needs: /etc/pam.d
  files: [/etc/pam.d]
  always: true
  by_line: true
  run: |
    find -L /etc/pam.d/ -maxdepth 1 -type f ! -name '*.*' ! -name '*~' -exec cat {} + |
      sed -nE 's/#.*//; s/\[[^]]*\]/rules/; s/^\s*(@include|(auth|account|password|session)\s+(\S+))\s+(\S+).*/\4 \3/Ip' | sort -u |
      while read -r name control; do
        case $control:$name in
        optional:*) continue ;;
        *:/*) places=/ ;;
        :* | include:* | substack:*) places='/etc/pam.d /usr/lib/pam.d' ;;
        *) places='/lib*/security /lib/*/security /usr/lib*/security /usr/lib/*/security' ;;
        esac
        for place in $places; do [ ! -e "$place/$name" ] || continue 2; done
        echo "$name"
      done | sort -u | sed 's/$/ is named in \/etc\/pam.d, and is not installed/' | { ! grep .; }
