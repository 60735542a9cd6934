/** Where the user's Chrome, Edge or Chromium is. */
import { statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";

const MAC_APPS = ["Google Chrome", "Microsoft Edge", "Chromium", "Brave Browser"];
const WINDOWS_PROGRAMS = [
	"Google/Chrome/Application/chrome.exe",
	"Microsoft/Edge/Application/msedge.exe",
	"Chromium/Application/chrome.exe",
];
const COMMANDS = ["google-chrome", "google-chrome-stable", "microsoft-edge", "chromium", "chromium-browser"];

/** `CHROME_PATH` if that is set, else the first browser that is installed. */
export function findBrowser(): string | undefined {
	return process.env.CHROME_PATH || usualPaths().find(isFile);
}

function usualPaths(): string[] {
	const { env, platform } = process;
	if (platform === "darwin") {
		const programs = MAC_APPS.map((name) => `${name}.app/Contents/MacOS/${name}`);
		return within(["/Applications", join(homedir(), "Applications")], programs);
	}
	if (platform === "win32") {
		return within([env.ProgramFiles, env["ProgramFiles(x86)"], env.LOCALAPPDATA], WINDOWS_PROGRAMS);
	}
	return within(env.PATH?.split(delimiter) ?? [], COMMANDS);
}

function within(folders: (string | undefined)[], programs: string[]): string[] {
	// A relative folder would let the project supply the program.
	const absolute = folders.filter((folder): folder is string => isAbsolute(folder ?? ""));
	return programs.flatMap((program) => absolute.map((folder) => join(folder, program)));
}

function isFile(path: string): boolean {
	try {
		return statSync(path).isFile();
	} catch {
		return false;
	}
}
