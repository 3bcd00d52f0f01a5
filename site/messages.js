// What the page and its worker say to each other. `caliblab.web.session` answers the requests.

/**
 * Texts are the controls' values by setting, with `view` and `open` (the open disclosures).
 * `files` are the predictions, rows to fit repairs on, and outcomes; one that was not given has no
 * name. A file that is read again brings the texts that it had, as `names`. "follow" only waits in
 * the queue: in its turn it becomes the "link" or the "open" that the address then calls for.
 * @typedef {Record<string, string>} Texts
 * @typedef {{type: "open", data: string, files: File[], form: string[][], names?: Texts,
 *   remark?: string}} Open
 * @typedef {Open
 *   | {type: "follow"}
 *   | {type: "link", fields: Texts, own: boolean, texts?: Texts, built?: Record<string, string[]>}
 *   | {type: "update", texts?: Texts}
 *   | {type: "step"}
 *   | {type: "download", data: string, kind: string}} Request
 */

/**
 * @typedef {object} Reply
 * @property {Texts} fragments new HTML, by element id
 * @property {boolean} waiting whether slow results remain, for which to send "step"
 * @property {string} data what all results are now about: an example's name, or an `Open`'s `data`
 * @property {Texts} [values] texts for the controls to show
 * @property {Texts} [link] the fields of the URL's fragment
 * @property {Texts} [unlisted] the texts that the link leaves out, to be sent again with it
 * @property {string[]} [private] the settings that a link to these data never holds
 * @property {string[]} [carried] the settings that these data share with other data
 * @property {string} [stem] how the names of downloads begin
 * @property {string} [answer] a choice with which to read the file again, as JSON
 * @property {Texts} [problems] why a control's value cannot be used, by setting
 * @property {string} [notice] a sentence on this request, which stands until the reader acts
 * @property {boolean} [refused] the file was not analysed, and a card says why
 * @property {string} [download] the name to save `blob` under
 * @property {Blob} [blob]
 */

/**
 * @typedef {{type: "progress", text: string, fraction?: number}
 *   | {type: "started"}
 *   | {type: "reply", reply: Reply}
 *   | {type: "failure", text: string}} Message
 */

export {};
