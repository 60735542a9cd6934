import { spawn } from "node:child_process";
import { homedir } from "node:os";

const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
	darwin: ["open"],
	// `cmd /c start` would read the `&` of a URL as its own.
	win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

/** Opens an HTTP address with `$BROWSER` or the system's opener. Callers also show it, so a failure is silent. */
export function openBrowser(url: string): void {
	const [command = "xdg-open", ...args] = process.env.BROWSER
		? [process.env.BROWSER]
		: (OPENERS[process.platform] ?? []);
	spawn(command, [...args, url], { stdio: "ignore", detached: true, cwd: homedir() })
		.on("error", () => {})
		.unref();
}
