- prepare: |
    svnadmin create /srv/repo
    svn checkout file:///srv/repo /srv/own
    cd /srv/own
    mkdir trunk; echo one >trunk/file; svn add trunk; svn commit -m one
    svn copy trunk branch; echo other >branch/file; svn commit -m copied
    echo two >trunk/file; svn commit -m two
    printf '[general]\nanon-access = none\npassword-db = passwd\n' >/srv/repo/conf/svnserve.conf
    printf '[users]\nann = hushhush\n' >/srv/repo/conf/passwd
    svnserve --daemon --listen-host 127.0.0.1 --root /srv
- probe: {subversion: {repo: 'file:///srv/repo/trunk', checkout: false, update: false}}
- probe: {subversion: {repo: 'file:///srv/repo/trunk', dest: /srv/copy, checkout: false}}
  unlike: [check]
- probe: {subversion: {repo: 'file:///srv/repo/trunk', dest: /srv/copy, revision: 1}}
  show: cat /srv/copy/file
- probe: {subversion: {repo: 'file:///srv/repo/trunk', dest: /srv/copy, update: false}}
- probe: {subversion: {repo: 'file:///srv/repo/trunk', dest: /srv/copy, executable: /usr/bin/svn, validate_certs: true}}
  show: cat /srv/copy/file
- prepare: echo edit >/srv/copy/file; touch /srv/copy/stray
- probe: {subversion: {repo: 'file:///srv/repo/trunk', dest: /srv/copy}}
- probe: {subversion: {repo: 'file:///srv/repo/trunk', dest: /srv/copy, force: true}}
  unlike: [check]
  show: cat /srv/copy/file; ls /srv/copy
- probe: {subversion: {repo: 'file:///srv/repo/branch', dest: /srv/copy, switch: false}}
  show: cat /srv/copy/file
- probe: {subversion: {repo: 'file:///srv/repo/branch', dest: /srv/copy}}
  unlike: [check]
  show: cat /srv/copy/file
- probe: {subversion: {repo: 'file:///srv/repo/trunk', dest: /srv/plain, export: true}}
  show: ls -A /srv/plain; echo mine >/srv/plain/file
- probe: {subversion: {repo: 'file:///srv/repo/trunk', dest: /srv/plain, export: true, force: true}}
  show: cat /srv/plain/file
- prepare: echo mine >/srv/plain/file
- probe: {subversion: {repo: 'file:///srv/repo/trunk', dest: /srv/plain}}
- probe: {subversion: {repo: 'file:///srv/repo/trunk', dest: /srv/plain, in_place: true, force: true}}
  ignore: [before, changed]
  show: cat /srv/plain/file
- probe: {subversion: {repo: 'svn://127.0.0.1/repo/trunk', dest: /srv/guarded}}
- probe: {subversion: {repo: 'svn://127.0.0.1/repo/trunk', dest: /srv/guarded, username: ann, password: hushhush}}
  show: cat /srv/guarded/file
- probe: {subversion: {repo: 'file:///srv/repo/trunk'}}
