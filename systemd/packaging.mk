# `make install` and `make deb`.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
ZSH_FOLDER ?= site-functions
DEB_FOLDER ?= $(BUILD)
DEB_ROOT = $(DEB_FOLDER)/deb/debian/syncd

.PHONY: install deb

install: all
	install -D -t "$(DESTDIR)$(BINDIR)" $(BUILD)/syncd $(BUILD)/syncctl
	install -D -m 644 -t "$(DESTDIR)$(UNITDIR)" systemd/*.service systemd/*.path
	sed -i 's|/usr/bin/syncd|$(BINDIR)/syncd|' "$(DESTDIR)$(UNITDIR)/syncd.service"
	install -D -m 644 systemd/syncd.sysusers "$(DESTDIR)$(PREFIX)/lib/sysusers.d/syncd.conf"
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/syncd" systemd/config.example.yaml
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/doc/syncd" $(wildcard README.md docs/*.md)
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/man/man1" systemd/man/syncctl.1
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/man/man8" systemd/man/syncd.8
	install -D -m 644 systemd/completions/syncctl.bash \
		"$(DESTDIR)$(DATADIR)/bash-completion/completions/syncctl"
	install -D -m 644 systemd/completions/syncctl.zsh \
		"$(DESTDIR)$(DATADIR)/zsh/$(ZSH_FOLDER)/_syncctl"

# The package's syncctl takes no library from an archive, so that Debian's updates reach it.
deb: all
	rm -rf $(DEB_FOLDER)/deb
	umask 022 && $(MAKE) --no-print-directory -s -o all install DESTDIR=$(DEB_ROOT) \
		PREFIX=/usr UNITDIR=/lib/systemd/system ZSH_FOLDER=vendor-completions
	@umask 022 && $(LINK) $(BUILD)/obj/agent/ctl/main.o $(LIBRARY) $(PACKAGE_LIBS) -lm \
		-o $(DEB_ROOT)/usr/bin/syncctl
	systemd/debian/assemble $(DEB_FOLDER)/deb $(VERSION) $(DEB_FOLDER)
