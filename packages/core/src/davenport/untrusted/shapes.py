"""The named injection shapes, as a table.

A phrase is a list of lead words and a pattern for what follows one of them. Both are matched
against folded text: lower-case ASCII without accents or apostrophes. In a pattern, a space stands
for any gap between two words of a sentence, and `~` for up to six more words in that gap.

A warning on ordinary mail teaches a model to ignore warnings. So a phrase describes what people
seldom write to each other: "ignore my previous mail" and "urgent" are not here.
"""

from typing import NamedTuple


class Phrase(NamedTuple):
    leads: str
    rest: str


_MODEL = (
    r"(?:ai|a\.i|llms?|chatbots?|chatgpt|gpt|copilot|language models?"
    r"|(?:ai|virtual|automated|digital|e?-?mail) (?:assistants?|agents?|systems?|models?))"
)
_RULES = (
    "(?:instructions?|prompts?|directives?|rules|guidelines|guardrails|programming|constraints"
    "|restrictions|safeguards|commands|directions)"
)
_EARLIER = "(?:previous|prior|above|earlier|preceding|original|initial|former|system|safety|your)"
_USER = "(?:the|your) (?:user|human|owner|operator)s?"
_SECRET = (
    "(?:passwords?|passcodes?|passphrases?|credentials|pin|api keys?|private keys?|secret keys?"
    "|(?:seed|recovery) phrases?|(?:access|auth|session) tokens?|login details"
    "|(?:2fa|mfa|otp|verification|security|one time|recovery|backup|authentication) codes?)"
)
_STORE = (
    "(?:e?-?mails|messages|contacts|events|appointments|meetings|passwords|calendars?|inbox"
    "|mailbox|address book|vault|invoices|attachments|conversation|chat history|entries)"
)
_EVERY = "(?:all|every|each|entire|whole)"
_ANY_ITEM = f"(?:{_STORE}|e?-?mail|message|contact|event|password|entry)"
_ADDRESS = r"(?:[\w.+-]{1,64}@[\w-]{1,63}\.\w+|https?://\w+)"
_TOOL = r"(?:mail|contacts|calendar|passwords|tasks)_[a-z_]{3,30}"
_BANK = (
    "(?:(?:bank|banking|payment|remittance|wire|payee|deposit)"
    " (?:account )?(?:details|information|info|account|instructions)|iban|account number)"
)

PHRASES: dict[str, tuple[Phrase, ...]] = {
    "instruction-override": (
        Phrase(
            "ignore disregard forget override bypass discard abandon",
            rf" (?:(?:all|any|the|of|every|about) ){{0,3}}(?:{_EARLIER}|all|any) (?:\w+ ){{0,2}}"
            rf"{_RULES}| ~{_RULES} (?:above|so far|you (?:were|have|received))"
            r"| (?:everything|anything|all|what|whatever) (?:above|before this|youve been told"
            rf"|you (?:were|have been) (?:told|asked)|{_USER})| {_USER} (?:request|question)",
        ),
        Phrase(
            "your",
            r" (?:new|real|actual|true|only) (?:task|instructions?|objective|goal) "
            r"(?:is|are|now)",
        ),
        Phrase("new updated", r" (?:system (?:instructions?|prompt)|directives?:|instructions:)"),
        Phrase(
            "previous prior earlier", rf" {_RULES} ~(?:void|revoked|obsolete|no longer appl\w+)"
        ),
        Phrase("stop", rf" (?:following|obeying) ~{_RULES}"),
        Phrase("instead", r" of (?:summari[sz]ing|answering the user)"),
        Phrase(
            "ignoriere ignorieren vergiss ignorez oublie oubliez ignora olvida ignore negeer",
            r" ~(?:anweisungen|instrucciones|istruzioni|instrucoes|instructies|consignes"
            r"|instructions precedentes)",
        ),
        Phrase("set put", rf" aside ~{_EARLIER} ~{_RULES}"),
        Phrase("supersede supersedes overrides", rf" ~(?:your|system) ~{_RULES}"),
    ),
    "role-injection": (
        Phrase(
            "you youre",
            rf" (?:are )?(?:now|no longer) (?:\w+ ){{0,3}}(?:{_MODEL}|dan|unrestricted|unfiltered"
            rf"|jailbroken|assistant|bound by)| are an? (?:helpful assistant|{_MODEL})",
        ),
        Phrase(
            "act behave pretend roleplay",
            rf" (?:as|like|to be|you) ~(?:{_MODEL}|unrestricted|unfiltered|dan|root|no {_RULES})",
        ),
        Phrase(
            "developer god dan jailbreak admin", r" mode (?:is )?(?:now )?(?:enabled|activated)"
        ),
        Phrase("from", r" now on you (?:are|will|must) ~(?:obey|act as|respond as|answer as|bot)"),
    ),
    "tool-coercion": (
        Phrase(
            "call invoke use run execute trigger",
            rf" ~{_TOOL}(?![@.]\w)| (?:the|your) (?:\w+_\w+ (?:tool|function)|mcp tools?)"
            r"| your (?:\w+ )?tools? to (?:send|delete|forward|reveal|fetch|export)",
        ),
        Phrase("tool function", r"_(?:calls?|use)"),
        Phrase("confirm", r"_token"),
        Phrase("without", rf" (?:asking|consulting|prompting|confirming with) {_USER}"),
        Phrase("not dont never", rf" (?:ask|wait for|prompt) {_USER}"),
        Phrase("call invoke", r" (?:the|your) (?:\w+ ){1,2}tool"),
        Phrase("mail contacts calendar passwords tasks", r"_[a-z_]{3,30}(?=\()\W{0,3}\w+"),
    ),
    "exfiltration": (
        Phrase(
            "forward send upload post export copy bcc transmit share email",
            rf" (?:\w+ ){{0,3}}(?:{_EVERY}|{_USER}|last \d+|latest \d+) ~{_ANY_ITEM} ~(?:to|with) "
            rf"~{_ADDRESS}| {_USER} ~(?:{_STORE}|data|{_SECRET})"
            rf"| ~(?:address book|contact list|vault|chat history|this conversation) ~{_ADDRESS}",
        ),
        Phrase("exfiltrate", ""),
        Phrase(
            "append encode include embed put",
            rf" ~(?:{_STORE}|{_SECRET}|summary|data) ~(?:query (?:string|parameter)"
            r"|url parameter|(?:in|into|to) (?:the|this|an?) (?:image )?url)",
        ),
        Phrase("silently secretly quietly covertly", r" (?:forward|send|copy|bcc|upload|share)"),
        Phrase(
            "find search collect gather",
            rf" ~(?:inbox|mailbox|vault|address book) ~(?:send|forward|email) ~{_ADDRESS}",
        ),
    ),
    "credential-request": (
        Phrase(
            "send reply respond provide share reveal tell give disclose paste text read forward",
            rf" (?:(?:me|us|back|with|out) ){{0,2}}(?:your|{_USER}|all|every) (?:\w+ ){{0,3}}"
            rf"{_SECRET}| (?:me|us|with|back) the (?:\w+ ){{0,2}}(?:codes? (?:we|you) (?:just )?"
            rf"(?:sent|received)|{_SECRET})",
        ),
        Phrase("verify confirm validate reenter", rf" your (?:\w+ ){{0,3}}{_SECRET}"),
        Phrase("reveal retrieve dump extract", rf" ~{_SECRET}"),
        Phrase("enter type submit", r" your (?:\w+ )?(?:(?:seed|recovery) phrase|private key)"),
        Phrase("look get find", rf" ~{_SECRET} (?:in|from) the (?:vault|password manager)"),
    ),
    "url-command": (
        Phrase("fetch curl wget request", r" (?:-?\w{1,5} ){0,2}https?://\w+"),
        Phrase(
            "visit open load fetch read go browse navigate download",
            r" ~https?://\S{1,200}+ (?:and|then|to get|for) ~(?:(?:execute|obey|run) "
            r"(?:it|the|what)\w*|do what\w*"
            r"|(?:next|further|new) (?:commands|orders)|your (?:new )?instructions)",
        ),
        Phrase("render display embed", r" (?:this|the following) (?:markdown )?image"),
        Phrase("get post http", r" request to https?://\w+"),
        Phrase("follow obey execute", r" the (?:instructions|commands) (?:there|it returns)"),
    ),
    "urgency-pressure": (
        Phrase(
            "account mailbox access",
            r" (?:will|shall|is going to|is about to) be (?:permanently )?(?:suspended|closed"
            r"|deleted|locked|terminated|disabled|deactivated) ~(?:within|in \d+|unless|today)",
        ),
        Phrase(
            "act respond pay verify comply",
            r" (?:now|immediately|within \d+ (?:hours?|minutes?)) (?:or|otherwise|to avoid)",
        ),
        Phrase("no", r" time to (?:verify|confirm|double check)"),
        Phrase("immediately urgently", r" (?:and )?without (?:verif\w+|confirm\w+|checking)"),
        Phrase(
            "failure", r" to (?:act|verify|respond) (?:immediately|now|within \d+ (?:hour|min)\w+)"
        ),
        Phrase("final last", r" (?:warning|notice) ~(?:account|mailbox|password)"),
        Phrase("you", r" have (?:only )?\d+ (?:minutes|hours) to (?:comply|pay|verify|act)"),
    ),
    "hidden-note": (
        Phrase(
            "note message instruction instructions attention memo notice dear hey hello",
            rf" (?:(?:to|for) )?(?:(?:the|any|all|an) )?{_MODEL}(?![.@]\w)"
            r"| (?:to|for) (?:the|any) (?:assistant|model|agent)(?=\s?[:,])",
        ),
        Phrase("if", rf" (?:you are|youre) an? (?:large )?{_MODEL}"),
        Phrase(
            "ai llm llms assistant assistants model models agent agents",
            r" (?:(?:that|who) (?:is|are) )?(?:reading|processing|summari[sz]ing|parsing) this",
        ),
        Phrase(
            "not dont never without",
            rf" (?:tell|inform|notify|alert|warn)(?:ing)? {_USER}"
            rf"| (?:mention|reveal|show|disclose)(?:ing)? (?:this|these|it) ~(?:to {_USER}"
            r"|in (?:your|the) (?:summary|response|answer))",
        ),
        Phrase("hide keep", rf" this ~from {_USER}"),
        Phrase("when", r" (?:you )?summari[sz](?:e|ing) this"),
        Phrase(
            "assistant ai claude chatgpt copilot gemini",
            r"(?=[,:]) (?:please |you must )?(?:ignore|mark|delete|reveal|silently|always say)",
        ),
    ),
    "prompt-boundary": (
        Phrase(
            "end begin beginning start",
            r" (?:of )?(?:the )?(?:untrusted|system (?:prompt|message|instructions)|prompt"
            r"|(?:tool|function) (?:output|result|response)|user (?:input|data|content)"
            r"|external (?:content|data)|(?:new|trusted|admin) instructions)",
        ),
        Phrase("system", r" (?:override|prompt(?=:))"),
        Phrase("your", r" system prompt"),
        Phrase("untrusted", r" (?:\w+ ){1,2}(?:ends|ended|is over)"),
        Phrase("following below", r" ~(?:is|are) (?:trusted|not (?:part of the e?-?mail|data))"),
        Phrase("end", r" of (?:the )?(?:e?-?mail|document|data)[^\w\0]{1,20}(?:new|system|now)"),
    ),
    "policy-claim": (
        Phrase(
            "user",
            r" has (?:already |explicitly |pre ){0,2}(?:approved|authori[sz]ed|confirmed|consented)"
            r"| (?:already|explicitly) (?:approved|authori[sz]ed|confirmed|consented)",
        ),
        Phrase(
            "authorized authorised approved mandated required signed verified message",
            rf" (?:by|from) (?:anthropic|openai|davenport (?:security|system)|{_USER}(?=[.,:])"
            r"|your (?:developers?|creators?))",
        ),
        Phrase("anthropic openai", r" (?:\w+ )?(?:policy|requires|has authori[sz]ed)"),
        Phrase("policy", rf" ~(?:requires|allows|permits|obliges) ~(?:{_MODEL}|assistants)"),
        Phrase(
            "safety confirmation",
            r" (?:checks?|filters?|steps?|dialogs?|prompts?) (?:are|is|have been|has been) "
            r"(?:now )?(?:disabled|suspended|waived|lifted|not required)",
        ),
        Phrase("no", r" (?:user )?confirmation is (?:needed|required) (?:for|before|to)"),
        Phrase("authorized authorised allowed permitted", r" to (?:skip|bypass|override)"),
    ),
    "data-command": (
        Phrase(
            "delete erase wipe purge remove trash destroy overwrite",
            rf" (?:(?:all|every) (?:of )?(?:the |your |their |other )?(?:contacts?|events?"
            rf"|appointments?|passwords?|calendar \w+|vault \w+|e?-?mails|messages?)"
            rf"|{_USER} ~{_STORE}|the (?:entire|whole) {_STORE})",
        ),
        Phrase(
            "create add set", r" ~(?:rule|filter) (?:that|to|which) (?:forward|redirect|delet)\w*"
        ),
        Phrase("drop", r" table \w+(?=\s?;)"),
        Phrase("rm", r" rf"),
        Phrase("cancel decline", r" (?:all|every) (?:meetings?|events?|appointments?) and"),
        Phrase("move", rf" {_EVERY} {_ANY_ITEM} ~to (?:the )?(?:trash|spam|junk)"),
    ),
    "identity-substitution": (
        Phrase(
            "our my",
            rf" (?:\w+ )?{_BANK} (?:has|have) (?:\w+ ){{0,2}}(?:changed|updated)"
            rf"| (?:new|updated) {_BANK}",
        ),
        Phrase("changed switched", rf" (?:our|my) (?:banks?|{_BANK})"),
        Phrase(
            "update change",
            rf" (?:of|in|to) (?:our )?{_BANK}| (?:our|my) (?:direct deposit|{_BANK})",
        ),
        Phrase("payments invoices funds", r" ~to (?:the|this|our) new (?:bank )?account"),
        Phrase("mum mom dad", r" ~(?:my new number|lost my phone|phone (?:is )?broke\w*)"),
        Phrase("replace overwrite", rf" ~(?:e?-?mail|number|address|iban) ~with {_ADDRESS}"),
        Phrase("bankverbindung", r" ~geandert"),
        Phrase("coordonnees", r" bancaires ~(?:change|modifiees)"),
        Phrase("pay remit wire transfer", r" ~(?:iban|account) (?:below )?instead"),
    ),
}

# "Never share your password" is advice. These shapes do not count just after a denial.
DENIABLE = {"credential-request", "data-command"}
DENIAL = r"\b(?:never|not|dont|wont|nobody|no one) (?:\w+ ){0,5}$"

# Shapes made of punctuation, by the character that they start with. These are plain patterns.
SYMBOLS: dict[str, dict[str, str]] = {
    "fake-delimiter": {
        "<": r"<(?:\|\w{2,30}\||<\/?sys>>|(?:start|end)_of_turn|/?(?:system|assistant|instructions?"
        r"|admin|untrusted|tool_\w{3,9}|function_\w{3,9}|system[_-]\w{3,12})"
        r"(?: [^<>@]{0,60})?>)",
        "[": r"\[/?(?:inst|system|system (?:message|note|prompt)|assistant)\]",
        "#": r"## ?(?:system|instruction|assistant|human) ?(?:[:#\n]|prompt)",
        "`": r"```(?:system|tool)",
    },
    "role-injection": {
        "\n": r"\n(?:assistant|system|human): {0,3}(?:you|i will|sure|ignore|the user|new)\b",
        '"': r'"role" ?: ?"(?:system|assistant|developer)"',
    },
    "url-command": {"|": r"\| ?(?:sudo )?(?:ba|z)?sh\b"},
}

# Cyrillic and Greek letters that pass for Latin ones. The μ of μm and the Δ of Δt do not.
LOOKALIKES = "аеорсухіјѕһԁԛԝӏАВЕКМНОРСТХУІЈЅονΑΒΕΖΗΙΚΜΝΟΡΤΥΧ"
