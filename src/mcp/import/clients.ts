/** The other MCP clients: where each keeps its servers and its restrictions, and how it writes them. */
import { homedir } from "node:os";
import { join } from "node:path";
import type { Fields } from "../../core/args.ts";
import { type Dialect, fromCodex, fromGemini, fromOpenCode, withMilliseconds } from "./convert.ts";

export interface Client extends Dialect {
	name: string;
	/** Files with servers or restrictions. A folder stands for the TOML files in it. */
	userFiles: string[];
	/** The same, from a project's folder. */
	projectFiles: string[];
}

/** Each has the groups `name`, `fallback`, `input` and `file`, or some of them. */
const CLAUDE_VARIABLE = /\$\{(?<name>\w+)(?::-(?<fallback>[^}]*))?\}/g;
const GEMINI_VARIABLE = /\$\{(?<name>\w+)(?::-(?<fallback>[^}]*))?\}|\$(?<bare>[A-Za-z_]\w*)/g;
const OPENCODE_VARIABLE = /\{env:(?<name>\w+)\}|\{file:(?<file>[^}]+)\}/g;
/** A name in capitals counts without `env:` too, as people write it so. */
const EDITOR_VARIABLE =
	/\$\{(?:(?:env:|(?=[A-Z_\d]+\}|workspace|userHome|pathSeparator|\/))(?<name>\w+|\/)|input:(?<input>[^}]+)|file:(?<file>[^}]+))\}/g;

const configHome = (): string => process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
export const claudeHome = (): string => process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");

function applicationData(): string {
	if (process.platform === "darwin") return join(homedir(), "Library", "Application Support");
	if (process.platform === "win32") return process.env.APPDATA || join(homedir(), "AppData", "Roaming");
	return configHome();
}

export function clients(): Client[] {
	const home = homedir();
	const asItIs = (entry: Fields): Fields => entry;
	return [
		{
			name: "Claude Code",
			userFiles: [join(process.env.CLAUDE_CONFIG_DIR || home, ".claude.json"), join(claudeHome(), "settings.json")],
			projectFiles: [".mcp.json", ".claude/settings.json", ".claude/settings.local.json"],
			variable: CLAUDE_VARIABLE,
			respell: withMilliseconds,
		},
		{
			name: "Claude Desktop",
			userFiles: [join(applicationData(), "Claude", "claude_desktop_config.json")],
			projectFiles: [],
			respell: asItIs,
		},
		{
			name: "Cursor",
			userFiles: [join(home, ".cursor", "mcp.json"), join(home, ".cursor", "cli-config.json")],
			projectFiles: [".cursor/mcp.json", ".cursor/cli.json"],
			variable: EDITOR_VARIABLE,
			respell: asItIs,
		},
		{
			name: "VS Code",
			userFiles: [join(applicationData(), "Code", "User", "mcp.json")],
			projectFiles: [".vscode/mcp.json"],
			variable: EDITOR_VARIABLE,
			respell: asItIs,
		},
		{
			name: "Codex",
			userFiles: [join(process.env.CODEX_HOME || join(home, ".codex"), "config.toml")],
			projectFiles: [".codex/config.toml"],
			respell: fromCodex,
		},
		{
			name: "Gemini",
			userFiles: ["settings.json", "mcp-server-enablement.json", "policies"].map((file) => join(home, ".gemini", file)),
			projectFiles: [".gemini/settings.json", ".gemini/policies"],
			variable: GEMINI_VARIABLE,
			respell: fromGemini,
		},
		{
			name: "OpenCode",
			userFiles: ["opencode.json", "opencode.jsonc"].map((file) => join(configHome(), "opencode", file)),
			projectFiles: ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"],
			variable: OPENCODE_VARIABLE,
			respell: fromOpenCode,
		},
		{
			name: "Windsurf",
			userFiles: [join(home, ".codeium", "windsurf", "mcp_config.json")],
			projectFiles: [],
			variable: EDITOR_VARIABLE,
			respell: asItIs,
		},
	];
}
