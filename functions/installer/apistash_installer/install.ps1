# Installs the apistash command from @SERVER@, for the current user.
# It is one block, so a download that is cut off does nothing, and the session keeps its settings.
& {
    $ErrorActionPreference = 'Stop'
    $ProgressPreference = 'SilentlyContinue'
    $server = '@SERVER@'
    $account = '@ACCOUNT@'
    $wheel = '@WHEEL@'
    $scripts = if ($env:OS -eq 'Windows_NT') { 'Scripts' } else { 'bin' }

    function Find-Program($name) {
        (Get-Command $name -CommandType Application -ErrorAction Ignore | Select-Object -First 1).Source
    }

    # If there is no uv, one is fetched for this run alone.
    function Find-Uv {
        if ($found = Find-Program uv) { return $found }
        Write-Host 'Fetching uv, which does the installing.'
        $ErrorActionPreference = 'Continue'
        $programs = Join-Path (Join-Path $work uv) $scripts
        foreach ($python in 'py', 'python3', 'python' | Where-Object { Find-Program $_ }) {
            & $python -I -m venv (Join-Path $work uv) *> $null
            if ($LASTEXITCODE) { continue }
            & (Join-Path $programs pip) install --quiet --disable-pip-version-check --only-binary :all: uv | Out-Host
            if (-not $LASTEXITCODE) { return Join-Path $programs uv }
            break
        }
        try {
            $env:UV_UNMANAGED_INSTALL = Join-Path $work astral
            $getUv = Join-Path $work get-uv.ps1
            Invoke-WebRequest https://astral.sh/uv/install.ps1 -OutFile $getUv -UseBasicParsing -ErrorAction Stop
            & (Get-Process -Id $PID).Path -NoProfile -ExecutionPolicy Bypass -File $getUv | Out-Null
            if (-not $LASTEXITCODE) { return Join-Path $env:UV_UNMANAGED_INSTALL uv }
        } catch {
            Write-Warning $_
        }
        throw 'uv could not be fetched. Install it (https://docs.astral.sh/uv/), and run this again.'
    }

    # `uv tool install` checks no hashes, so it gets only the wheel and `uv pip` adds the dependencies.
    # `--directory` keeps `uv pip` from reading the settings of whatever project we are in.
    function Install-Tool {
        & $uv tool install --quiet --force @args (Join-Path $work $wheel)
        if ($LASTEXITCODE) { return }
        & $uv pip install --quiet --require-hashes --no-build @args --directory / `
            --python (Join-Path (& $uv tool dir --color never) apistash) --requirements (Join-Path $work requirements.txt)
    }

    function Remove-Folder($path) {
        if (Test-Path -LiteralPath $path) { Remove-Item -LiteralPath $path -Recurse -Force }
    }

    function Restore-Variables($names) {
        foreach ($name in $names) {
            if ($null -eq $before[$name]) { Remove-Item "env:$name" -ErrorAction Ignore } else { Set-Item "env:$name" $before[$name] }
        }
    }

    $hasTerminal = [Environment]::UserInteractive -and -not ([Console]::IsInputRedirected -or [Console]::IsOutputRedirected)
    $before = @{}
    foreach ($name in 'UV_SYSTEM_CERTS', 'UV_PYTHON', 'UV_UNMANAGED_INSTALL', 'UV_TOOL_DIR', 'UV_TOOL_BIN_DIR') {
        $before[$name] = [Environment]::GetEnvironmentVariable($name)
    }
    $work = Join-Path ([IO.Path]::GetTempPath()) "apistash-$([guid]::NewGuid())"
    New-Item -ItemType Directory $work | Out-Null
    $encoding = [Console]::OutputEncoding
    $isReplacing = $false
    try {
        # uv prints paths in UTF-8, and a user's name need not be ASCII. This fails with no console.
        try { [Console]::OutputEncoding = [Text.UTF8Encoding]::new() } catch { $encoding = $null }
        $uv = Find-Uv
        # The wheel's name has the version, so it comes last and fails if the server was just upgraded.
        foreach ($file in 'requirements.txt', $wheel) {
            Invoke-WebRequest "$server/install/$file" -OutFile (Join-Path $work $file) -UseBasicParsing
        }
        # The system's store is where IT puts a company's own certificate authority.
        if (-not $env:UV_SYSTEM_CERTS) { $env:UV_SYSTEM_CERTS = '1' }
        if (-not $env:UV_PYTHON) { $env:UV_PYTHON = '>=3.11,<3.15' }
        # This downloads everything and tries it, before a working copy is replaced.
        $env:UV_TOOL_DIR, $env:UV_TOOL_BIN_DIR = (Join-Path $work trial), (Join-Path $work trial-bin)
        Install-Tool
        if (-not $LASTEXITCODE) { $version = & "$work/trial/apistash/$scripts/python" -I -m apistash_cli --version }
        if ($LASTEXITCODE) { throw "The command's dependencies could not be installed. Nothing was changed." }
        Restore-Variables UV_TOOL_DIR, UV_TOOL_BIN_DIR
        $bin = [IO.Path]::GetFullPath((& $uv tool dir --bin --color never))
        $tool = Join-Path (& $uv tool dir --color never) apistash
        $program = Join-Path $bin $(if ($env:OS -eq 'Windows_NT') { 'apistash.exe' } else { 'apistash' })
        $failed = 'The command could not be installed. Close whatever is running apistash, and run this again.'
        # An environment works only where it was made, so the new one cannot be made first and moved in.
        if (Test-Path -LiteralPath $tool) {
            Remove-Folder "$tool-earlier"
            Copy-Item -LiteralPath $program "$work/program" -ErrorAction Ignore
            $isReplacing = $true
            try { [IO.Directory]::Move($tool, "$tool-earlier") } catch { throw $failed }
        }
        Install-Tool --compile-bytecode
        if ($LASTEXITCODE) { throw $failed }
        $isReplacing = $false
        try { Remove-Folder "$tool-earlier" } catch { Write-Warning $_ }
        Write-Host "Installed $version in $bin."

        $found = Find-Program apistash
        if (-not $found) {
            # uv can change PowerShell's PATH for good only on Windows.
            $added = $hasTerminal -and $env:OS -eq 'Windows_NT'
            if ($added) { & $uv tool update-shell --quiet; $added = -not $LASTEXITCODE }
            Write-Host $(if ($added) { "Added $bin to your PATH." } else { "Add $bin to your PATH." })
            $env:PATH = $bin + [IO.Path]::PathSeparator + $env:PATH
        } elseif ((Split-Path $found) -ne $bin) {
            Write-Warning "$found comes first on your PATH. Remove it, or put $bin before it."
        }
    } finally {
        Restore-Variables $before.Keys
        if ($encoding) { [Console]::OutputEncoding = $encoding }
        if ($isReplacing -and [IO.Directory]::Exists("$tool-earlier")) {
            Remove-Folder $tool
            [IO.Directory]::Move("$tool-earlier", $tool)
            if ([IO.File]::Exists("$work/program") -and -not [IO.File]::Exists($program)) { [IO.File]::Copy("$work/program", $program) }
            Write-Host 'The earlier version was put back.'
        }
        Remove-Item -LiteralPath $work -Recurse -Force -ErrorAction Ignore
    }

    if ($account -and $hasTerminal) {
        & (Join-Path $bin apistash) login "$server$account"
    } elseif ($account) {
        Write-Host "To sign in, run: apistash login $server$account"
    }
}
