package redfishbmc

import "time"

// Quirks are the ways in which real BMCs are known to differ. The zero value is
// a BMC that follows the standard. Those marked (tree) shape the built-in tree;
// a BMC with a Config.Tree has the shape of that tree.
type Quirks struct {
	// Connections.
	TLS10Only              bool
	RSAKeyExchangeOnly     bool
	DropsReusedConnections bool
	SHA1Only               bool // signs its TLS 1.2 handshake only with SHA-1
	NegativeSerial         bool // in its certificate

	// Logins.
	LockAfter       int      // failed logins in a row that lock the account (Supermicro: 3)
	SessionsOnly    bool     // takes no Basic authentication, and says so in its challenge
	NoChallenge     bool     // sends no challenge, whether or not it takes Basic authentication
	MaxSessions     int      // more are answered 503 RAC0218 (iDRAC: 8)
	SessionRequests int      // a session vanishes after so many requests
	Unlicensed      []string // paths that hold one of these are answered 403 (Supermicro)

	// Accounts, which only the built-in tree lets change.
	AccountSlots         int  // has so many, and takes neither POST nor DELETE (iDRAC 9)
	NoEnabledField       bool // (iLO 5)
	RefusesSamePassword  bool // (Lenovo)
	ForcesPasswordChange bool // a password that is set must be changed, until that is waived (AMI)
	SlowPasswords        int  // so many logins fail just after a password is set (iDRAC)
	DropsAccountWrites   bool

	// Discovery.
	SystemID       string   // in place of "1" (tree)
	Baseboard      bool     // lists first a system that cannot be reset (NVIDIA) (tree)
	TrailingSlash  bool     // links end in a slash, and paths without it are not found (tree)
	RedirectWrites int      // the status with which a write is sent to the path with a slash
	PagedMembers   bool     // collections come one member at a time
	IgnoresExpand  bool     // lists only links, whatever $expand asks for
	RefusesExpand  int      // the status of a request with $expand
	ResetTypes     []string // in place of the usual ones (tree)
	ActionInfo     bool     // lists the reset types only in ActionInfo (AMI, OpenBMC) (tree)
	GarbledResets  bool     // advertises GracefulShutdownGracefulRestart as one value (Supermicro)
	OddTypes       bool     // has numbers and links where text is usual (tree)
	OddMACs        bool     // has MACs in upper case, empty, repeated and "Not Available" (tree)
	NICOnAdapter   bool     // lists an onboard NIC, and the machine's own only as a port of a chassis adapter (tree)
	SKU            string   // (tree)
	Firmware       string   // the BMC's version, in place of 1.0.0 (tree)
	NoNICs         bool     // (tree)
	ManagersLink   bool     // links Managers in place of ManagedBy (Huawei) (tree)

	// Boot entries.
	NoBootOptions bool // has no BootOptions collection (tree)

	// Boot progress and the event log.
	NoBootProgress   bool // (iLO 5, Lenovo, AMI) (tree)
	NoEventLog       bool // (tree)
	NewestEventFirst bool // (Dell) (tree)

	// BIOS settings (tree).
	BIOS            BIOSDialect
	DropsBIOSWrites bool // answers 204 and stages nothing
	LosesJobs       bool // lists no job that has ended (iDRAC's tasks)
	NoPlatformKey   bool // Secure Boot is in SetupMode (Supermicro, Gigabyte)

	// Boot override.
	NoBootOverride          bool     // (Cray) (tree)
	BootTargets             []string // in place of the usual ones (tree)
	OldTargetList           bool     // lists the targets in BootSourceOverrideSupported (iLO 4) (tree)
	OnceOnly                bool     // has no Continuous (Lenovo) (tree)
	RestsAtOnce             bool     // shows Once with target None when idle (old iDRAC) (tree)
	RestsAtPxe              bool     // shows Disabled with target Pxe when idle (Supermicro) (tree)
	Settings                Settings // (tree)
	Manufacturer            string   // (tree)
	ResetsOmittedBootFields bool     // to Disabled and Legacy (Supermicro)
	NeedsAllBootFields      bool     // (AMI, ASRock)
	RejectsMode             bool     // even unchanged (iLO)
	RejectsUnchangedEnabled bool
	HangsOnMode             bool // ignores resets once a mode was written (Dell, at worst)
	HangsOnDiskOverride     bool // ignores resets once told to boot from disk (Lenovo)
	InPOST                  int  // so many boot writes get UnableToModifyDuringSystemPOST (iLO)
	DropsBootWrites         bool // answers 204 and changes nothing
	Virtual                 bool // keeps every target for all boots, and has no None (sushy-tools)
	ETags                   ETags
	RejectsIfMatchOnActions bool // (iDRAC)

	// Power.
	RefusesSameState int      // the status of On when on, and of off when off
	ConflictAfterOff int      // after an off, so many On get 409 ActionParameterValueConflict (iDRAC 10)
	NotReady         []Answer // what the first resets get, in place of being carried out
	Transitional     []string // the power states shown after each reset, one for each read; "" is null
	HangsOnRestart   bool     // ignores resets after a ForceRestart (Lenovo SR675)
	Tasks            Tasks

	// Drives.
	LastDriveCannotErase bool // has no SecureErase action, as a member of a volume on iLO 6 (tree)

	// Virtual media.
	Media                 MediaPlace    // (tree)
	MediaByPatch          bool          // drives have no actions, and need Inserted (Lenovo) (tree)
	UsbCd                 bool          // the virtual drive is UsbCd, and Cd a real one (Supermicro) (tree)
	DeadDrives            bool          // the first two drives answer 405, one with no action (Cisco) (tree)
	FirstDriveOnly        bool          // lists a second drive first, which does not boot (iDRAC 10) (tree)
	RejectsMediaFlags     bool          // Inserted and WriteProtected (Supermicro, iLO 4)
	NeedsTransferProtocol bool          // and then TransferMethod (Nokia)
	NeedsMediaCredentials bool          // (DGX)
	RejectsImageQuery     bool          // (Supermicro X12)
	HidesImageSecrets     bool          // shows the image without its login and query
	EjectNeedsBody        bool          // (iLO)
	FailsAfterEject       int           // after an eject, so many inserts get 500 (Dell)
	InsertTime            time.Duration // before an insert is answered
	SlowEject             int           // for so many reads an ejected image is still shown
}

// Answer is a refusal: an HTTP status and a Redfish message id.
type Answer struct {
	Status    int
	MessageID string
}

// Settings is what a system's @Redfish.Settings object holds.
type Settings int

// The zero value is a system without such an object.
const (
	OverrideInSettings Settings = iota + 1 // and the system refuses it (iDRAC 10, Nokia)
	ModeInSettings                         // the mode alone (iDRAC 9)
	EmptySettings                          // (Lenovo)
)

// ETags is how a BMC treats If-Match on a PATCH.
type ETags int

// The zero value checks If-Match when it is sent.
const (
	ETagRequired     ETags = iota + 1 // and made weak, so unusable, by compression (Huawei)
	ETagInBody                        // required, and shown only as @odata.etag
	ETagShownWeak                     // required, and matches only without its W/
	ETagChangesOnce                   // required, and out of date at the first write
	ETagNeverMatches                  // only a write without If-Match is taken
	ETagMissing                       // required on every write, and none is shown, so that only * matches
)

// Tasks is how a BMC answers actions.
type Tasks int

// The zero value acts at once and answers 204. With a task, the BMC answers 202
// and acts when the task is read for the second time.
const (
	TaskMonitor  Tasks = iota + 1 // Location names a monitor, which answers 202 and then 204
	TaskResource                  // the body is a task, whose TaskState changes
	TaskFails                     // the task ends in Exception, with nothing done
	TaskLost                      // the task is gone at its second reading, with nothing done
)

// MediaPlace is where the virtual drives are linked.
type MediaPlace int

// The zero value is under the manager.
const (
	MediaUnderSystem MediaPlace = iota + 1
	MediaUnderBoth
	NoMedia
)
