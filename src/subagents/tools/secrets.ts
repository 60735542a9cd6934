/** Which variables a child's shell goes without. This is hygiene, not a sandbox: the shell can still read files. */
import { isSecretName, isSecretValue } from "../../core/secrets.ts";

/** The settings of MCP servers, and the sessions of password managers. */
const PRIVATE_PREFIX = /^(MCP_|(OP|BW)_SESSION)/i;
/** These look like secrets, but git, ssh and the network stop working without them. */
const PLUMBING = /^(SSH_AUTH_SOCK|GIT_CONFIG_(KEY|VALUE)_\d+|(HTTPS?|ALL)_PROXY)$/i;

export function secretNames(env: NodeJS.ProcessEnv, keep: readonly string[]): string[] {
	const isSecret = (name: string): boolean =>
		PRIVATE_PREFIX.test(name) || isSecretName(name) || isSecretValue(env[name] ?? "");
	return Object.keys(env).filter((name) => isSecret(name) && !PLUMBING.test(name) && !keep.includes(name));
}

export function without(env: NodeJS.ProcessEnv, names: readonly string[]): NodeJS.ProcessEnv {
	return Object.fromEntries(Object.entries(env).filter(([name]) => !names.includes(name)));
}
