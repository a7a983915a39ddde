# undo.sh OLD ADDED: installs the saved packages OLD, and takes ADDED away.
# Each is a list of NAME:ARCH.
set -e
mkdir -p "$dir/debs"
cd "$dir/debs"
debs=$(for package in $1; do echo "./${package%:*}_${package#*:}.deb"; done)
added=$(for package in $2; do if dpkg-query -s "$package" >/dev/null 2>&1; then echo "$package"; fi; done)
quietly() { patiently dpkg --force-confold --force-downgrade "$@"; }

if [ -n "$debs" ]; then
	# Something installed since may need the new versions.
	printf '%s\n' $2 | sed 's/:.*//' >expected
	apt-get --simulate --allow-downgrades install $debs 2>/dev/null | sed -nE 's/^Remv ([^ :]+).*/\1/p' | grep -v -x -F -f expected >needed || :
	if [ -s needed ]; then
		echo "the old versions would break" $(cat needed) >&2
		rm -f "$dir/undoing"
		exit 1
	fi

	# First, so that the old services start on their old configuration.
	restore_etc
	if ! quietly --auto-deconfigure -i $debs; then
		# What was added may stand in the way, and dpkg does not order pre-dependencies.
		[ -z "$added" ] || quietly --force-depends --force-remove-reinstreq --remove $added || :
		quietly --configure --pending || :
		quietly --auto-deconfigure --skip-same-version -i $debs || :
		quietly --configure --pending
	fi
fi

# Purging must not take configuration that was there before.
purge=$(for package in $added; do grep -sqxF "$package" ../leftovers || echo "$package"; done)
[ -z "$added" ] || quietly --force-remove-reinstreq --remove $added
[ -z "$purge" ] || quietly --purge $purge

if [ -n "$debs" ] && [ -f ../automatic ]; then
	apt-mark showmanual $1 | grep -x -F -f ../automatic | xargs -r apt-mark -qq auto
fi

# A saved package holds the host's edited configuration files, so dpkg now takes
# them for the maintainer's, and the next upgrade would overwrite them without
# a word. Put the maintainer's checksums back, under dpkg's lock.
[ -z "$debs" ] || patiently perl -e '
	use Fcntl;
	open(my $lock, ">>", "/var/lib/dpkg/lock") or die "$!\n";
	my $whole = pack("s x126", F_WRLCK);
	fcntl($lock, F_SETLK, $whole) or die "the database is locked by another process\n";
	local $/;
	open(my $in, "<", "/var/lib/dpkg/status") or die "$!\n";
	my @records = split /(?<=\n\n)/, <$in>;
	my %back = map { $_ => 1 } @ARGV;
	for (@records) {
		my ($name) = /^Package: (.*)/m;
		my ($arch) = /^Architecture: (.*)/m;
		$back{"$name:$arch"} and open(my $saved, "<", "${name}_$arch.conffiles") or next;
		my $list = <$saved>;
		my $field = $list =~ /\S/ ? "Conffiles:\n$list" : "";
		s/^Conffiles:\n( .*\n)*/$field/m or s/^(?=Description:)/$field/m;
	}
	open(my $out, ">", "/var/lib/dpkg/status-new") or die "$!\n";
	print $out @records;
	close($out) and system("sync", "/var/lib/dpkg/status-new") == 0 or die "$!\n";
	rename("/var/lib/dpkg/status-new", "/var/lib/dpkg/status") or die "$!\n";
' $1
