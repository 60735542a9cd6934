/** How paths, alone and in commands, move between the project and a copy. */
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { decodeName, encodeName } from "../../../src/subagents/isolation/git.ts";
import { aimCommand, commandForGates, commandInCopy } from "../../../src/subagents/tools/commands.ts";
import { absolutePath, inside, pathForGates, pathInCopy } from "../../../src/subagents/tools/place.ts";
import { fc } from "../../support.ts";
import { openCopy, project, sh } from "./support.ts";

const copyAt = (path: string): any => ({ path, project: "/no/app", origins: ["/no/app"] });

test.each([
	["cd /no/app && ls /no/app/src/*.ts", "cd /copy && ls /copy/src/*.ts"],
	[`git -C "/no/app" add '/no/app/a b'`, `git -C "/copy" add '/copy/a b'`],
	["npm --prefix=/no/app test >/no/app/log", "npm --prefix=/copy test >/copy/log"],
	["echo x > /no/app/a; echo /no/app/a | xargs rm", "echo x > /copy/a; echo /copy/a | xargs rm"],
	["echo $(rm /no/app/a); rg --files /no/app", "echo $(rm /copy/a); rg --files /copy"],
	["sed -i -e1d /no/app/a; grep -r /no/app/ /no/app", "sed -i -e1d /copy/a; grep -r /no/app/ /copy"],
	["bash -lc 'cd /no/app && make'", "bash -lc 'cd /copy && make'"],
	["# it's here\ncd /no/app # don't", "# it's here\ncd /copy # don't"],
	["cat <<'EOF' > /no/app/a\nit's /no/app\nEOF\nrm /no/app/b", "cat <<'EOF' > /copy/a\nit's /no/app\nEOF\nrm /copy/b"],
])("%j runs as %j, and the gates see the first", (written, moved) => {
	expect(commandInCopy(written, copyAt("/copy"))).toBe(moved);
	expect(commandForGates(moved, copyAt("/copy"))).toBe(written);
});

test.each([
	"ls /no/apple /no/app/../other /x/no/app",
	'curl http://localhost/no/app "$DIR"/no/app',
	"git commit -m 'Move it to /no/app'",
	'cp -R . "$HOME/elsewhere"',
	'git grep -n -C 2 "/no/app" | sed -e /no/app/d',
	"echo /no/app/data > config; printf '%s' /no/app | tee -a config",
	"cat > run.sh <<EOF\ncd /no/app\nEOF",
	`node -e "fetch('http://localhost/no/app'); open('/no/apple')"`,
])("%j stays as it is", (command) => {
	expect(aimCommand("bash", command, copyAt("/copy"))).toBe(command);
});

test.each([
	["bash", `node -e "fs.rmSync('/no/app/a')"`],
	["bash", "python3 - <<'EOF'\nopen('/no/app/a', 'w')\nEOF"],
	["bash", "bash <<EOF\nrm /no/app/a\nEOF"],
	["bash", 'echo "$(cd /no/app && make)"'],
	["powershell", "Remove-Item \\No\\App\\a"],
])("%s does not run %j, which would reach the user's files", (shell, command) => {
	expect(() => aimCommand(shell, command, copyAt("/copy"))).toThrow("Use relative paths");
	const own = command.replace(/.no.app/i, "/no/app/copy");
	expect(aimCommand(shell, own, copyAt("/no/app/copy"))).toBe(own);
});

test("a moved path reaches the shell whole, however it was quoted and whatever the copy is called", async () => {
	const name = fc.stringMatching(/^[a é'"$*;\\]{1,6}$/);
	const spelling = fc.constantFrom("/no/app/f", '"/no/app/f"', "'/no/app/f'", '"/no/app"/f', "/no/a\\pp/f");
	const property = fc.property(name, spelling, (name, path) => {
		expect(sh("/", commandInCopy(`realpath -m ${path}`, copyAt(`/${name}`)))).toBe(`/${name}/f\n`);
	});
	await fc.assert(property, { numRuns: 40 });
});

test("no path that a child can write leads its write to the user's tree", async () => {
	const root = project(
		{ "sub/f": "" },
		'ln -s "$PWD" self; ln -s .. up; ln -s ../project/sub round; ln -s gone dangling',
	);
	symlinkSync(root, join(root, "../alias"));
	mkdirSync(join(root, "../other"));
	symlinkSync("../alias/sub/new", join(root, "../other/file"));
	const { place } = await openCopy(join(root, "sub"));
	const start = fc.constantFrom(".", "..", "~", root, place.cwd, place.copy.path);
	const part = fc.constantFrom("..", "sub", "self", "up", "round", "dangling", "alias", "project", "other", "file");
	const property = fc.property(start, fc.array(part, { maxLength: 4 }), (start, parts) => {
		const cwd = join(root, "sub");
		const shown = absolutePath(pathForGates([start, ...parts].join("/"), place, cwd), cwd);
		const actual = pathInCopy("write", shown, place.copy);
		expect(inside(place.copy.path, shown)).toBe(false);
		expect(inside(root, sh("/", `realpath -m '${actual}'`).trim())).toBe(false);
	});
	await fc.assert(property, { numRuns: 150 });
});

test("any bytes survive as a name", async () => {
	const property = fc.property(fc.uint8Array(), (bytes) => {
		const stored = JSON.parse(JSON.stringify(decodeName(Buffer.from(bytes))));
		expect(encodeName(stored)).toEqual(Buffer.from(bytes));
	});
	await fc.assert(property);
});
