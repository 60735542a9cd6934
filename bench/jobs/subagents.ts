/** A fork of a long conversation, and two changes that are made apart, tested and merged. */
import { existsSync } from "node:fs";
import { call, type Step } from "../../test/harness/model.ts";
import type { Sandbox, SandboxOptions } from "../../test/harness/sandbox.ts";
import { PEER_NAMES, withPeers, withUs } from "../contenders.ts";
import { inSandbox, TASK, upTo } from "../measure.ts";
import { commitProject } from "../project.ts";
import { type Cost, type Outcome, type Path, play, startJobs } from "./cost.ts";

async function onBothSides(
	name: string,
	run: (box: Sandbox, path: Path) => Promise<Cost | undefined>,
	ourPath: Path,
	peerPath: Path,
): Promise<Outcome> {
	const costOf = (options: SandboxOptions, path: Path) => inSandbox(options, (box) => run(box, path));
	const ours = await costOf(withUs(), ourPath);
	const peers = await costOf(withPeers(PEER_NAMES), peerPath);
	if (!ours || !peers) throw new Error(`${ours ? "The peers" : "We"} did not finish: ${name}.`);
	return { name, ours, peers };
}

const NOTES = upTo(580)
	.map((n) => `Module ${n} parses its input, checks the result and reports each error by line.\n`)
	.join("");
const READS = 5;
const SEEN = "I have read all the notes.";
/** The peer's fork keeps the cache only for an agent with no tool that the parent lacks, so its user writes one. */
const TWIN = "---\nname: twin\ndescription: Goes on\ntools: read, bash, edit, write\n---\nDo the task.\n";

function* fork(args: object): Path {
	return (yield call("subagent", { task: `${TASK} review the notes.`, ...args })).includes(SEEN);
}

/** The conversation so far is not counted, and the provider has it cached. */
async function forkAfterReading(box: Sandbox, path: Path) {
	box.write("notes.txt", NOTES);
	box.write("~/.pi/agent/agents/twin.md", TWIN);
	box.model.play(upTo(READS).map(() => call("read", { path: "notes.txt" })));
	const rpc = startJobs(box);
	await rpc.prompt("Read the notes.");
	const child: Step = ({ results }) =>
		results.filter((result) => result.includes(NOTES.trim())).length === READS ? SEEN : "Which notes?";
	return play(box, rpc, "Have a fork review them.", path, child);
}

export const forkOfLongConversation = () =>
	onBothSides(
		"A fork of a 50,000-token conversation",
		forkAfterReading,
		fork({ fork: true }),
		fork({ agent: "twin", options: { context: "fork" } }),
	);

const PARTS = ["parser", "printer"];
const TASKS = PARTS.map((part) => `${TASK} add the ${part} with a test.`);
const BOTH_PASS = /pass 2\b/;

/** The peer runs its gate only for a child that ends with this. */
function acceptanceReport(part: string): string {
	const report = {
		criteriaSatisfied: [{ id: "criterion-1", status: "satisfied", evidence: "Added." }],
		changedFiles: [`${part}.js`],
		testsAddedOrUpdated: [`${part}.test.js`],
		commandsRun: [{ command: "npm test", result: "not-run", summary: "The gate runs it." }],
		validationOutput: ["None."],
		residualRisks: ["none"],
		noStagedFiles: true,
	};
	return `\n\`\`\`acceptance-report\n${JSON.stringify(report)}\n\`\`\``;
}

const builder: Step = ({ prompts, results, raw }) => {
	const part = PARTS.find((part) => prompts.join().includes(`add the ${part}`));
	const test = `import { ok } from "node:assert";\nimport { ${part} } from "./${part}.js";\nok(${part}());\n`;
	if (results.length > 0) return `Added the ${part}.${raw.includes("acceptance-report") ? acceptanceReport(part) : ""}`;
	return [
		call("write", { path: `${part}.js`, content: `export const ${part} = () => true;\n` }),
		call("write", { path: `${part}.test.js`, content: test }),
	];
};

function* ourMerge(): Path {
	const tasks = TASKS.map((task) => ({ task }));
	const result = yield call("subagent", { isolation: "worktree", check: "npm test", tasks });
	if (result.match(/Check passed/g)?.length !== PARTS.length) return false;
	return BOTH_PASS.test(yield call("subagent", { action: "apply", id: "all", check: "npm test" }));
}

/** It has no call that merges, but one command can read its patches' folder from the result, apply them and test. */
function* peerMerge(): Path {
	const runs = TASKS.map((task, n) => ({ key: PARTS[n], agent: "delegate", task, worktree: true, gate: "npm test" }));
	const script = `const done = await runs.all(${JSON.stringify(runs)});\nreturn done.map((run) => run.artifactPaths);`;
	const result = yield [`\`\`\`js workflow\n${script}\n\`\`\``, call("subagent", { workflow: true, async: false })];
	if (result.match(/- run \w+: completed/g)?.length !== PARTS.length) return false;
	const manifests = [...new Set(result.match(/\/[^"\n]*handoffs\/[^"\n]*\.json/g))].map((path) => `'${path}'`);
	const patches = `sed -n 's/.*"path": "\\(.*\\.patch\\)".*/\\1/p' ${manifests.join(" ")}`;
	const command = `${patches} | while read -r patch; do git apply "$patch"; done && npm test`;
	return BOTH_PASS.test(yield call("bash", { command }));
}

/** The tree is clean, as the peer refuses any other. */
async function buildBoth(box: Sandbox, path: Path) {
	box.write("package.json", { type: "module", scripts: { test: "node --test" } });
	commitProject(box, 20);
	const cost = await play(box, startJobs(box), "Build the parser and the printer side by side.", path, builder);
	return PARTS.every((part) => existsSync(box.path(`${part}.js`))) ? cost : undefined;
}

export const twoIsolatedChanges = () =>
	onBothSides("Two isolated changes, tested and merged", buildBoth, ourMerge(), peerMerge());
