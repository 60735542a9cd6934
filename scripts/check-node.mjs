// Plain JavaScript, so that it runs on a Node too old for everything else.
const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 22 || (major === 22 && minor < 19)) {
	console.error(
		`Pi needs Node 22.19 or later, and this script got ${process.version}.\n` +
			"`npm ci` installs a newer Node for npm scripts: run it again without --ignore-scripts.",
	);
	process.exit(1);
}
