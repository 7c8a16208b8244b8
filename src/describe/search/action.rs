//! What a verb asks for, and how well that fits what a function does.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Read,
    Create,
    Update,
    Delete,
    /// Some other change, or one of unknown kind.
    Write,
}

const SAME: f32 = 1.35;
const OTHER_WRITE: f32 = 0.95;
const OPPOSITE: f32 = 0.65;
const UNASKED_READ: f32 = 1.3;
const UNASKED_DELETE: f32 = 0.85;

impl Action {
    /// For a lower-case verb that says only what kind of thing is done, and so could go with any noun.
    pub fn of_plain_verb(word: &str) -> Option<Self> {
        Some(match word {
            "get" | "gets" | "list" | "lists" | "show" | "see" | "view" | "read" | "fetch" | "retrieve"
            | "retrieves" | "return" | "returns" | "display" | "look" | "browse" | "inspect" | "find" => Self::Read,
            "create" | "creates" | "add" | "adds" | "make" | "new" | "insert" => Self::Create,
            "update" | "updates" | "edit" | "change" | "modify" | "patch" | "replace" | "set" | "sets" | "alter"
            | "fix" | "correct" | "amend" => Self::Update,
            "delete" | "deletes" | "remove" | "removes" | "destroy" | "erase" | "drop" => Self::Delete,
            "post" | "put" => Self::Write,
            _ => return None,
        })
    }

    /// For the lower-case words that a request begins with.
    pub fn of_opening(first: &str, second: &str) -> Option<Self> {
        const PHRASES: [(Action, &str); 5] = [
            (
                Action::Read,
                "who,what,which,when,where,how,is,are,does,did,has,why,whose,search,check,download,count,compare,lookup,\
                 describe,tell me,pull up,preview,watch,tail,monitor",
            ),
            (
                Action::Create,
                "set up,spin up,sign up,start,register,book,submit,hire,onboard,file a,file an,open a,open an,log a,\
                 log time,log hours,record,upload,provision,launch,generate,schedule a,schedule an,invite,enroll,\
                 enrol,issue a,raise a,report a,request,ask,store,save,define,write,publish,attach,leave a,draft a",
            ),
            (
                Action::Delete,
                "get rid,tear down,take off,take down,take away,kill,wipe,clear,purge,revoke,forget,discard,kick,\
                 uninstall,trash,unassign,throw",
            ),
            (
                Action::Update,
                "rename,adjust,move,bump,increase,decrease,raise,lower,upgrade,switch,scale,resize,extend",
            ),
            (
                Action::Write,
                "send,give,cancel,close,approve,reject,deny,decline,accept,assign,merge,run,rerun,trigger,execute,\
                 stop,pause,resume,restart,reboot,enable,disable,turn,mark,archive,restore,fire,terminate,grant,\
                 pay a,pay an,charge,refund,share,join,follow,subscribe,lock,unlock,pin,star,install,import,reset,\
                 rotate,reply,comment,email,notify,remind,bring,transfer,fork,void,finalize,deactivate,activate,\
                 block,suspend,shut,hand,let,allow,alert me,propose,collect,capture,respond,unsend,retire,protect,promote,\
                 reopen,link,connect,deploy,redeploy,roll,undo,mute,react,tag,push,apply,bill",
            ),
        ];
        let fits = |phrase: &str| phrase.split_once(' ').map_or(phrase == first, |pair| pair == (first, second));
        let listed = PHRASES.iter().find(|(_, phrases)| phrases.split(',').any(fits)).map(|(action, _)| *action);
        // Whatever stands right before an article is a verb, and the verbs that only read are few and listed.
        let is_verb = super::words::is_article(second) && !super::words::is_stop(first);
        listed.or_else(|| Self::of_plain_verb(first)).or(is_verb.then_some(Self::Write))
    }

    /// The factor for a function that does this, when the query asks for `wanted`.
    pub fn fit(self, wanted: Option<Self>) -> f32 {
        match (wanted, self) {
            (None, Self::Read) => UNASKED_READ,
            (None | Some(Self::Write), Self::Delete) => UNASKED_DELETE,
            (None, _) => 1.0,
            (Some(wanted), _) if wanted == self => SAME,
            (Some(Self::Read), _) | (_, Self::Read) | (Some(Self::Create | Self::Update), Self::Delete) => OPPOSITE,
            (Some(Self::Delete), Self::Create) => OPPOSITE,
            (Some(Self::Write), _) | (_, Self::Write) => SAME.sqrt(),
            _ => OTHER_WRITE,
        }
    }
}
