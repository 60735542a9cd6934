/** Which variables a child's shell goes without. This is hygiene, not a sandbox: the shell can still read files. */

const SECRET_NAME =
	/^MCP_|(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL)S?\d*(_|$)|(^|_)(AUTH|AUTHORIZATION|PASS|PAT|JWT|DSN|COOKIE|WEBHOOK|CONNECTION_STRING)(_|$)|_PWD$|^(OP|BW)_SESSION/i;
/** A URL with a password, a private key, or a token with a well-known start. */
const SECRET_VALUE =
	/:\/\/[^\s/@:]*:[^\s/@]+@|PRIVATE KEY-----|^(sk-|[sr]k_live_|gh[opsu]_|github_pat_|glpat-|xox[abp]-)[\w-]{16}/;
/** These look like secrets, but git, ssh and the network stop working without them. */
const PLUMBING = /^(SSH_AUTH_SOCK|GIT_CONFIG_(KEY|VALUE)_\d+|(HTTPS?|ALL)_PROXY)$/i;

export function secretNames(env: NodeJS.ProcessEnv, keep: readonly string[]): string[] {
	return Object.keys(env).filter(
		(name) =>
			(SECRET_NAME.test(name) || SECRET_VALUE.test(env[name] ?? "")) && !PLUMBING.test(name) && !keep.includes(name),
	);
}

export function without(env: NodeJS.ProcessEnv, names: readonly string[]): NodeJS.ProcessEnv {
	return Object.fromEntries(Object.entries(env).filter(([name]) => !names.includes(name)));
}
