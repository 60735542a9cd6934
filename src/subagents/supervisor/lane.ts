/** A lane: children that run one after another, in one copy if they are isolated. A lone job is a lane of one. */

import { abortable } from "../../core/abortable.ts";
import type { TodosFeature } from "../../core/contracts.ts";
import { errorMessage, shorten } from "../../core/text.ts";
import type { Child } from "../children/child.ts";
import type { Origin } from "../children/origin.ts";
import type { Slots } from "../children/slots.ts";
import { converse } from "../conversation/converse.ts";
import type { Services } from "../conversation/services.ts";
import { unseenUrls } from "../evidence/urls.ts";
import { Copy } from "../isolation/copy.ts";
import { insertPrevious } from "../jobs/jobs.ts";
import { SHELLS } from "../tools/place.ts";
import { settleTodo } from "./todos.ts";

const PREVIEW_CHARS = 200;

export interface LaneServices extends Services {
	slots: Slots;
	todos(): TodosFeature | undefined;
}

/** Keeps what is wanted of an ended child's conversation once that has left memory. */
function sumUp({ run, answer, conversation }: Child, lane: Child[]): void {
	// A step of a chain may cite what an earlier one read.
	const read = lane.flatMap((step) => [...step.conversation.context, ...step.messages]);
	run.preview = shorten(answer.trimStart(), PREVIEW_CHARS);
	run.evidence.unseenUrls = unseenUrls(answer, read);
	if (conversation.unsaved) run.notes.push(conversation.unsaved);
}

/** Runs `work` once the child has a slot, and ends the child if it throws. */
async function runChild(child: Child, lane: Child[], services: LaneServices, work: () => Promise<void>): Promise<void> {
	const { fleet, slots } = services;
	const { run, job } = child;
	try {
		await slots.take(child);
		if (!run.active) return;
		run.start();
		fleet.changed();
		if (job.todo !== undefined) await services.todos()?.delegate(job.todo, child.id);
		await work();
	} catch (error) {
		run.end("failed", errorMessage(error));
	} finally {
		slots.free(child);
		sumUp(child, lane);
		if (!job.isolated) await settleTodo(child, services.todos());
		fleet.changed();
	}
}

/** Starts the copy that `first` and the rest of its lane will work in. */
function openCopy(first: Child, lane: Child[], { ctx }: Origin, { forwarder, limits }: LaneServices): Promise<Copy> {
	const { setup, copyFolder } = limits();
	const tools = lane.flatMap((child) => forwarder.toolsFor(child, ctx));
	const options = {
		task: first.job.task,
		earlier: first.work,
		hasShell: tools.some(({ name }) => SHELLS.includes(name)) || lane.some(({ job }) => job.check),
		shell: forwarder.ownShell(ctx),
		withheld: [...new Set(lane.flatMap((child) => forwarder.withheldFrom(child, ctx)))],
		setup,
		copyFolder,
	};
	return Copy.open(first.home, options, first.run.signal);
}

/** Puts the child to work in `copy`, and fails it if that cannot be filled. Returns its prompt. */
function enterCopy(child: Child, copy: Copy, message: string): Promise<string> {
	const { run } = child;
	child.place = copy.place;
	child.openCopy = copy.name;
	copy.place.copy.ready(false).catch((error) => run.end("failed", errorMessage(error)));
	return abortable(copy.introduce(message), run.signal);
}

/** Never rejects: each child holds its own outcome. `message` resumes a child in place of its first task. */
export async function runLane(lane: Child[], origin: Origin, services: LaneServices, message?: string): Promise<void> {
	let copy: Copy | undefined;
	let previous: Child | undefined;
	for (const child of lane) {
		if (previous && previous.run.status !== "done") {
			child.run.end("skipped", `${previous.id} did not finish.`);
			continue;
		}
		const task = lane.length > 1 ? insertPrevious(child.job.task, previous?.answer ?? "") : child.job.task;
		await runChild(child, lane, services, async () => {
			if (child.job.isolated) copy ??= await openCopy(child, lane, origin, services);
			const prompt = copy ? await enterCopy(child, copy, message ?? task) : (message ?? task);
			await converse(child, prompt, origin, services);
		});
		previous = child;
		if (child !== lane.at(-1)) services.records.save(child);
	}
	const work = await copy?.close();
	for (const child of lane.filter(({ job }) => job.isolated)) {
		if (child.openCopy) child.work = work;
		child.openCopy = undefined;
		await settleTodo(child, services.todos());
	}
}
