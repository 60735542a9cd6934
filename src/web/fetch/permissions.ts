/** What the user has allowed when asked: hosts on their own machine or network, and the use of their browser. */
import type { Grant } from "../../core/contracts.ts";
import { displayPath, projectFolders, statePath } from "../../core/files.ts";
import { Store } from "../../core/store.ts";
import type { WebCall } from "../call.ts";

const FOR_SESSION = "Yes, for this session";
const FOR_PROJECT = "Always in this project";
const ALWAYS = "Always";
const NO = "No";

interface Saved {
	/** Each `host:port` that may be read, by the project's folder. */
	hosts: Record<string, string[]>;
	browser: boolean;
}

const projectOf = (cwd: string): string => projectFolders(cwd)[0] ?? cwd;

export class Permissions {
	private readonly store = new Store<Saved>(statePath("web.json"), 1, { hosts: {}, browser: false });
	private readonly sessionHosts = new Set<string>();
	private sessionBrowser: boolean | undefined;
	/** Calls that need the same answer share one dialog. */
	private readonly openQuestions = new Map<string, Promise<boolean>>();

	/** Each `host:port` that the user has allowed in the project of `cwd`. */
	hosts(cwd: string): string[] {
		const saved = this.store.read().hosts[projectOf(cwd)];
		return [...new Set([...this.sessionHosts, ...(Array.isArray(saved) ? saved : [])])];
	}

	/** Whether the user lets `host`, a `host:port`, be read. `details` tell them what is wanted of it. */
	askAboutHost(host: string, details: string, { cwd, choose }: WebCall): Promise<boolean> {
		return this.askOnce(host, async () => {
			const answer = await choose?.(`Let web_fetch read ${host}?\n${details}`, [FOR_SESSION, FOR_PROJECT, NO]);
			if (answer === FOR_SESSION) this.sessionHosts.add(host);
			if (answer === FOR_PROJECT) await this.saveHost(cwd, host, true);
			return answer === FOR_SESSION || answer === FOR_PROJECT;
		});
	}

	/** A "No" lasts for the session, since every other page that needs scripts would ask again. */
	async allowsBrowser(host: string, executable: string, { config, choose }: WebCall): Promise<boolean> {
		if (config.fetch.browser !== "ask") return config.fetch.browser;
		if (this.sessionBrowser !== undefined) return this.sessionBrowser;
		if (this.store.read().browser) return true;
		if (!choose) return false;
		return this.askOnce("browser", async () => {
			const question = [
				"Use your browser for pages built by scripts?",
				`${host} shows nothing without its scripts.`,
				`They would run in ${displayPath(executable)}, unseen, with none of your cookies or sign-ins. It can download no file and reach no private host that you have not allowed.`,
			];
			const answer = await choose(question.join("\n"), [FOR_SESSION, ALWAYS, NO]);
			if (answer === ALWAYS) await this.saveBrowser(true);
			else if (answer) this.sessionBrowser = answer === FOR_SESSION;
			return answer === FOR_SESSION || answer === ALWAYS;
		});
	}

	/** All that the user has allowed here, for this session or for good. */
	grants(cwd: string): Grant[] {
		const grants: Grant[] = this.hosts(cwd).map((host) => ({
			label: `web_fetch may read ${host}${this.sessionHosts.has(host) ? " in this session" : ""}`,
			revoke: () => this.saveHost(cwd, host, false),
		}));
		if (this.sessionBrowser || this.store.read().browser) {
			const label = `web_fetch may use your browser ${this.sessionBrowser ? "in this session" : "in every project"}`;
			grants.push({ label, revoke: () => this.saveBrowser(false) });
		}
		return grants;
	}

	private askOnce(subject: string, ask: () => Promise<boolean>): Promise<boolean> {
		const answer = this.openQuestions.get(subject) ?? ask().finally(() => this.openQuestions.delete(subject));
		this.openQuestions.set(subject, answer);
		return answer;
	}

	private saveHost(cwd: string, host: string, allowed: boolean): Promise<void> {
		this.sessionHosts.delete(host);
		const project = projectOf(cwd);
		return this.store.update(({ hosts }) => {
			const others = (hosts[project] ?? []).filter((saved) => saved !== host);
			hosts[project] = allowed ? [...others, host] : others;
			if (hosts[project].length === 0) delete hosts[project];
		});
	}

	private saveBrowser(allowed: boolean): Promise<void> {
		this.sessionBrowser = undefined;
		return this.store.update((saved) => {
			saved.browser = allowed;
		});
	}
}
